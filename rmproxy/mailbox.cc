#include "rmproxy/mailbox.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>
#include <variant>

namespace berth {
namespace {

// Each of the three streams learns of a full inbox with one request, and so
// does each stream that takes over from them.
constexpr int kSendsWhileFull = 12;

// Some 150 placements, which take a few microseconds to encode.
constexpr size_t kExpressBytes = size_t{64} * 1024;

// With one more batch, a message is still under 4 MiB.
constexpr size_t kMessageBytes = size_t{256} * 1024;

// The others are answers to the loop, which bounds them itself.
bool IsRequest(const Input& event) {
  return std::holds_alternative<AllocationUpdate>(event) ||
         std::holds_alternative<ApplicationUpdate>(event) ||
         std::holds_alternative<NodeUpdate>(event);
}

// Calls `visit` with each list of a request, in the order in which they are
// applied, and with the same list of `part`.
template <typename Visit>
void ForEachList(Input& event, Input& part, const Visit& visit) {
  if (auto* allocations = std::get_if<AllocationUpdate>(&event)) {
    auto& own = part.emplace<AllocationUpdate>();
    visit(allocations->allocations, own.allocations);
    visit(allocations->releases, own.releases);
  } else if (auto* applications = std::get_if<ApplicationUpdate>(&event)) {
    auto& own = part.emplace<ApplicationUpdate>();
    visit(applications->added, own.added);
    visit(applications->removed, own.removed);
  } else if (auto* nodes = std::get_if<NodeUpdate>(&event)) {
    visit(nodes->nodes, part.emplace<NodeUpdate>().nodes);
  }
}

size_t CountEntries(Input& event) {
  size_t count = 0;
  Input unused;
  ForEachList(event, unused,
              [&](const auto& list, auto& /*own*/) { count += list.size(); });
  return count;
}

// Moves out `count` entries, after the first `skip`.
Input TakeEntries(Input& event, size_t skip, size_t count) {
  Input part;
  ForEachList(event, part, [&](auto& list, auto& own) {
    const auto rest = std::span(list).subspan(std::min(skip, list.size()));
    const auto taken = rest.first(std::min(count, rest.size()));
    own.assign(std::make_move_iterator(taken.begin()),
               std::make_move_iterator(taken.end()));
    skip -= list.size() - rest.size();
    count -= taken.size();
  });
  return part;
}

void NumberEntries(Input& event, uint64_t request) {
  const auto number = [request](std::vector<AllocationEntry>& entries) {
    for (AllocationEntry& entry : entries) entry.request = request;
  };
  if (auto* allocations = std::get_if<AllocationUpdate>(&event)) {
    number(allocations->allocations);
  } else if (auto* nodes = std::get_if<NodeUpdate>(&event)) {
    for (NodeEntry& node : nodes->nodes) number(node.existing);
  }
}

SessionProgress After(const Mailbox::InboxItem& item,
                      SessionProgress progress) {
  if (item.resumption != nullptr) return item.resumption->progress;
  if (item.numbered) ++progress.handled;
  const auto* answers = std::get_if<ShimAnswers>(&item.event);
  if (answers != nullptr && !answers->answers.empty())
    progress.answered = answers->answers.back().id;
  return progress;
}

absl::Status InboxFull() {
  return absl::ResourceExhaustedError(
      "the scheduler's inbox for this resource manager is full; read the "
      "responses, then send the request again");
}

}  // namespace

Mailbox::Mailbox(Delivery delivery, Executor& clock,
                 std::function<void()> wake_loop)
    : delivery_(delivery),
      clock_(clock),
      wake_loop_(std::move(wake_loop)),
      connected_(delivery == Delivery::kInOrder),
      outbox_(delivery) {}

absl::Status Mailbox::Send(InboxItem item) {
  const std::lock_guard lock(mutex_);
  if (!cause_.ok()) return cause_;
  if (!inbox_full()) {
    sent_while_full_ = 0;
  } else if (delivery_ == Delivery::kPaced && IsRequest(item.event)) {
    if (sent_while_full_ == kSendsWhileFull) return InboxFull();
    ++sent_while_full_;
  }
  item.bytes += sizeof(InboxItem);
  item.received = clock_.Now();
  inbox_bytes_ += item.bytes;
  inbox_.push_back(std::move(item));
  WakeLoop();
  return absl::OkStatus();
}

bool Mailbox::HasRoom(std::function<void()> resume) {
  const std::lock_guard lock(mutex_);
  if (has_room()) return true;
  resumers_.push_back(std::move(resume));
  return false;
}

absl::Status Mailbox::WaitForRoom() {
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] { return !inbox_full() || outbox_full(); });
  return inbox_full() ? InboxFull() : cause_;
}

std::optional<Batch> Mailbox::TakeBatch() {
  std::unique_lock lock(mutex_);
  while (cause_.ok()) {
    const bool was_full = outbox_full();
    if (std::optional<Batch> batch = outbox_.Take()) {
      if (was_full && !outbox_full()) WakeLoop();
      return batch;
    }
    batch_ready_.wait(lock);
  }
  return std::nullopt;
}

std::vector<Batch> Mailbox::TakeBatches(absl::Duration patience) {
  std::unique_lock lock(mutex_);
  batch_ready_.wait_for(lock, absl::ToChronoNanoseconds(patience),
                        [&] { return outbox_.bytes() > 0 || !cause_.ok(); });
  const bool was_full = outbox_full();
  const size_t before = outbox_.bytes();
  std::vector<Batch> batches;
  while (outbox_.bytes() > 0 && before - outbox_.bytes() < kMessageBytes)
    batches.push_back(*outbox_.Take());
  if (was_full && !outbox_full()) WakeLoop();
  return batches;
}

void Mailbox::SetExpress(std::function<void(Batch)> take) {
  const std::lock_guard lock(mutex_);
  if (cause_.ok()) express_ = std::move(take);
}

void Mailbox::SetReady(Lane lane) {
  const std::lock_guard lock(mutex_);
  outbox_.SetReady(lane);
  if (outbox_.HasReady()) batch_ready_.notify_one();
}

bool Mailbox::RequestMark(Lane lane) {
  const std::lock_guard lock(mutex_);
  WakeLoop();
  return !std::exchange(marks_requested_[static_cast<size_t>(lane)], true);
}

void Mailbox::SetConnected(bool connected) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(connected_, connected) != connected) WakeLoop();
}

Mailbox::State Mailbox::state() {
  const std::lock_guard lock(mutex_);
  return {.closed = !cause_.ok(),
          .connected = connected_,
          .outbox_full = outbox_full(),
          .mid_request = taken_ > 0,
          .uncommitted = outbox_.uncommitted(),
          .progress = outbox_.progress(),
          .items = inbox_.size(),
          .inbox_bytes = inbox_bytes_,
          .outbox_bytes = outbox_.bytes()};
}

std::optional<Mailbox::InboxItem> Mailbox::TakeItem() {
  std::unique_lock lock(mutex_);
  if (inbox_.empty()) return std::nullopt;
  InboxItem& first = inbox_.front();
  if (taken_ == 0) {
    const SessionProgress progress = After(first, outbox_.progress());
    if (progress != outbox_.progress()) outbox_.SetProgress(progress);
    if (first.numbered) NumberEntries(first.event, progress.handled);
  }
  const size_t left = CountEntries(first.event) - taken_;
  if (left > kEntriesPerPart) {
    InboxItem part{.event = TakeEntries(first.event, taken_, kEntriesPerPart),
                   .received = first.received};
    taken_ += kEntriesPerPart;
    return part;
  }
  InboxItem item = std::move(first);
  if (taken_ > 0)
    item.event = TakeEntries(item.event, std::exchange(taken_, 0), left);
  inbox_.pop_front();
  inbox_bytes_ -= item.bytes;
  if (!inbox_full()) room_.notify_all();
  ResumeSenders(lock);
  return item;
}

void Mailbox::ResumeSenders(std::unique_lock<std::mutex>& lock) {
  const Resumers resumers =
      has_room() ? std::exchange(resumers_, {}) : Resumers();
  lock.unlock();
  for (const auto& resume : resumers) resume();
}

void Mailbox::Deliver(std::vector<Reply>& replies, bool loop_is_idle) {
  if (replies.empty()) return;
  std::unique_lock lock(mutex_);
  if (cause_.ok()) {
    for (Reply& reply : replies) outbox_.Add(std::move(reply));
  }
  if (outbox_full()) room_.notify_all();
  std::optional<Batch> batch;
  std::function<void(Batch)> express;
  if (loop_is_idle && express_ != nullptr && outbox_.bytes() <= kExpressBytes) {
    batch = outbox_.Take();
    express = express_;
  }
  const bool more = outbox_.HasReady();
  ResumeSenders(lock);

  if (batch.has_value()) express(*std::move(batch));
  if (more) batch_ready_.notify_one();
  replies.clear();
}

void Mailbox::DeliverConfigured(absl::Status outcome) {
  const std::lock_guard lock(mutex_);
  if (cause_.ok()) outbox_.AddConfigured(std::move(outcome));
  batch_ready_.notify_one();
}

void Mailbox::DeliverCommit(CommitPart part) {
  std::unique_lock lock(mutex_);
  if (cause_.ok()) outbox_.AddCommit(std::move(part));
  ResumeSenders(lock);
  batch_ready_.notify_one();
}

void Mailbox::NoteAtRest() {
  const std::lock_guard lock(mutex_);
  if (!inbox_.empty()) return;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (!std::exchange(marks_requested_[lane], false)) continue;
    outbox_.AddMark(static_cast<Lane>(lane));
    batch_ready_.notify_one();
  }
}

void Mailbox::Close(absl::Status cause) {
  std::unique_lock lock(mutex_);
  WakeLoop();
  cause_.Update(std::move(cause));
  inbox_.clear();
  taken_ = 0;
  inbox_bytes_ = 0;
  outbox_ = Outbox(delivery_);
  room_.notify_all();
  batch_ready_.notify_all();
  // It may hold the last reference to this mailbox's owner.
  const auto express = std::exchange(express_, nullptr);
  ResumeSenders(lock);
}

absl::Status Mailbox::cause() {
  const std::lock_guard lock(mutex_);
  return cause_;
}

void Mailbox::WakeLoop() {
  if (cause_.ok()) wake_loop_();
}

}  // namespace berth
