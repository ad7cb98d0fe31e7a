#include "rmproxy/outbox.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "scheduler/model/journal/journal.h"

namespace berth {
namespace {

// A batch is closed once it has this much. No single reply comes near 3 MiB, so
// responses stay under 4 MiB; and a small batch is on the wire while the next
// is being decided.
constexpr size_t kBatchBytes = size_t{384} * 1024;

// Where a reply goes, and no less than it takes on the wire.
struct Label {
  Lane lane;
  // The order in which shims read the lists of that lane's response.
  int list;
  size_t bytes;
};

size_t Echoed(const std::string& id) {
  return std::min(id.size(), kEchoedIdBytes);
}

Label LabelOf(const Placed& reply) {
  size_t bytes = reply.partition.size() + reply.application.size() +
                 reply.key.size() + 2 * reply.id.size() + reply.node.size();
  if (reply.details != nullptr) bytes += reply.details->task_group.size();
  for (const auto& amount : *reply.size) bytes += amount.first.size() + 24;
  return {Lane::kAllocations, 0, bytes};
}
Label LabelOf(const AllocationRejected& reply) {
  return {Lane::kAllocations, reply.dialect == Dialect::kAsks ? 1 : 2,
          Echoed(reply.application) + Echoed(reply.key) + reply.reason.size() +
              Echoed(reply.partition) + Echoed(reply.id)};
}
Label LabelOf(const Released& reply) {
  return {Lane::kAllocations, reply.counted_ask ? 4 : 3,
          reply.partition.size() + reply.application.size() + reply.key.size() +
              2 * reply.id.size()};
}
Label LabelOf(const ApplicationAccepted& reply) {
  return {Lane::kApplications, 0, reply.id.size()};
}
Label LabelOf(const ApplicationRejected& reply) {
  return {Lane::kApplications, 1, Echoed(reply.id) + reply.reason.size()};
}
Label LabelOf(const ApplicationUpdated& reply) {
  return {Lane::kApplications, 2, reply.id.size()};
}
Label LabelOf(const NodeAccepted& reply) {
  return {Lane::kNodes, 0, reply.id.size()};
}
Label LabelOf(const NodeRejected& reply) {
  return {Lane::kNodes, 1, Echoed(reply.id) + reply.reason.size()};
}

Label LabelOf(const Proposal& reply) {
  size_t bytes = 0;
  for (const Placed& member : reply.members)
    bytes += LabelOf(member).bytes + sizeof(Placed);
  return {Lane::kCallbacks, 0, bytes};
}
Label LabelOf(const Question& reply) {
  size_t bytes = 0;
  for (const Check& check : reply.checks) bytes += BytesOf(check);
  return {Lane::kCallbacks, 0, bytes};
}
Label LabelOf(const Unschedulable& reply) {
  return {Lane::kCallbacks, 0,
          reply.application.size() + reply.key.size() + reply.reason.size()};
}
Label LabelOf(const EventBatch& /*reply*/) {
  return {Lane::kCallbacks, 0, EventFeed::kMostBytes};
}

}  // namespace

void Outbox::Add(Reply&& reply) {
  const Label label =
      std::visit([](const auto& r) { return LabelOf(r); }, reply);
  std::deque<Open>& batches = lanes_[static_cast<size_t>(label.lane)].batches;
  Open* open = batches.empty() ? nullptr : &batches.back();
  if (open == nullptr || open->batch.replies.empty() ||
      open->list > label.list || open->batch.progress != progress_ ||
      open->bytes >= kBatchBytes ||
      (delivery_ == Delivery::kInOrder && open->number != started_)) {
    open = &Start(label.lane);
  }
  // The record itself is larger than any tags, lengths and fixed message.
  const size_t bytes = label.bytes + sizeof(Reply);
  std::vector<Reply>& replies = open->batch.replies;
  // Moving replies costs as much as adding them, so room grows in few steps.
  if (replies.size() == replies.capacity() && replies.size() >= 16)
    replies.reserve(
        std::min(8 * replies.size(), kBatchBytes / sizeof(Reply) + 1));
  replies.push_back(std::move(reply));
  open->list = label.list;
  open->bytes += bytes;
  bytes_ += bytes;
  uncommitted_ = true;
}

void Outbox::AddMark(Lane lane) {
  Start(lane).bytes = sizeof(Open);
  bytes_ += sizeof(Open);
}

void Outbox::AddConfigured(absl::Status outcome) {
  Open& open = Start(Lane::kCallbacks);
  open.bytes = sizeof(Open) + outcome.message().size();
  open.batch.configured = std::move(outcome);
  bytes_ += open.bytes;
}

void Outbox::AddCommit(CommitPart part) {
  Open& open = Start(Lane::kCallbacks);
  open.bytes = sizeof(Open) + part.wire_bytes();
  uncommitted_ = part.more;
  open.batch.commit = std::move(part);
  bytes_ += open.bytes;
}

Outbox::Open& Outbox::Start(Lane lane) {
  return lanes_[static_cast<size_t>(lane)].batches.emplace_back(Open{
      .batch = {.lane = lane, .progress = progress_}, .number = ++started_});
}

std::optional<Batch> Outbox::Take() {
  Queue* oldest = nullptr;
  for (Queue& lane : lanes_) {
    if (lane.ready && !lane.batches.empty() &&
        (oldest == nullptr ||
         lane.batches.front().number < oldest->batches.front().number)) {
      oldest = &lane;
    }
  }
  if (oldest == nullptr) return std::nullopt;
  Batch batch = std::move(oldest->batches.front().batch);
  bytes_ -= oldest->batches.front().bytes;
  oldest->batches.pop_front();
  oldest->ready = delivery_ == Delivery::kInOrder;
  return batch;
}

}  // namespace berth
