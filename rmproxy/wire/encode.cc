#include "rmproxy/wire/encode.h"

#include <google/protobuf/arena.h>

#include <string>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "rmproxy/wire/entries.h"
#include "scheduler/views/event_wording.h"

namespace berth {
namespace {

std::string Echo(const std::string& id) {
  return std::string(Truncate(id, kEchoedIdBytes));
}

template <typename Message>
void SetId(Message& message, std::string id) {
  if (id.empty()) return;
  message.set_uuid(id);
  message.set_allocationid(std::move(id));
}

template <typename Message>
void SetRejection(Message& message, AllocationRejected& reply) {
  message.set_allocationkey(Echo(reply.key));
  message.set_applicationid(Echo(reply.application));
  message.set_reason(std::move(reply.reason));
}

template <typename Message>
void SetRelease(Message& message, Released& reply) {
  message.set_partitionname(std::move(reply.partition));
  message.set_applicationid(std::move(reply.application));
  message.set_allocationkey(std::move(reply.key));
  message.set_terminationtype(static_cast<si::v1::TerminationType>(
      EncodeTermination(reply.termination)));
  message.set_message(reply.text());
}

void SetCheck(v1::Check& wire, Check& check) {
  const auto name = [&](auto& args) {
    args.set_applicationid(std::move(check.application));
    args.set_allocationkey(std::move(check.key));
    args.set_nodeid(std::move(check.node));
  };
  wire.set_member(check.member);
  if (check.victims.empty()) {
    name(*wire.mutable_predicates());
    return wire.mutable_predicates()->set_allocate(check.allocate);
  }
  si::v1::PreemptionPredicatesArgs& args = *wire.mutable_preemption();
  name(args);
  for (std::string& victim : check.victims)
    args.add_preemptallocationkeys(std::move(victim));
  args.set_startindex(check.start_index);
}

void SetCommit(v1::Commit& wire, const CommitPart& part) {
  wire.set_clear(part.clear);
  wire.set_more(part.more);
  wire.mutable_erase()->Add(part.erase.begin(), part.erase.end());
  const char* bytes = part.bytes.data();
  for (const CommitPart::Put& put : part.put) {
    v1::Record& record = *wire.add_put();
    record.set_id(put.id);
    record.set_bytes(std::exchange(bytes, bytes + put.size), put.size);
  }
}

// Moves replies into notices. The replies of one of si.v1's lanes share one.
class Encoder {
 public:
  explicit Encoder(size_t replies) : arena_(Options(replies)) {}

  // The batch must outlive the encoder.
  void Add(Batch& batch) {
    progress_ = batch.progress;
    if (batch.commit.has_value()) {
      SetCommit(*NewNotice().mutable_commit(), *batch.commit);
    } else if (batch.configured.has_value()) {
      v1::Configured& wire = *NewNotice().mutable_configured();
      wire.set_code(static_cast<int>(batch.configured->code()));
      wire.set_message(
          std::string(Truncate(batch.configured->message(), kEchoedIdBytes)));
    } else if (batch.lane != Lane::kCallbacks && !batch.is_mark()) {
      NewNotice();
    }
    for (Reply& reply : batch.replies) std::visit(*this, reply);
  }

  const v1::SessionResponse& response() const { return response_; }

  void operator()(Placed& reply) {
    SetAllocation(*allocations().add_new_(), reply);
  }

  void operator()(Proposal& reply) {
    v1::Proposal& wire = *NewNotice().mutable_proposal();
    wire.set_id(reply.id);
    wire.set_in_turn(reply.in_turn);
    for (Placed& member : reply.members)
      SetAllocation(*wire.add_members(), member);
  }

  void operator()(Question& reply) {
    v1::Question& wire = *NewNotice().mutable_question();
    wire.set_id(reply.id);
    for (Check& check : reply.checks) SetCheck(*wire.add_checks(), check);
  }

  void operator()(Unschedulable& reply) {
    auto& wire = *NewNotice().mutable_unschedulable();
    wire.set_applicationid(std::move(reply.application));
    wire.set_allocationkey(std::move(reply.key));
    wire.set_state(si::v1::UpdateContainerSchedulingStateRequest::FAILED);
    wire.set_reason(std::move(reply.reason));
  }

  void operator()(EventBatch& reply) {
    v1::Events& events = *NewNotice().mutable_events();
    for (EventRecord& record : reply.records) {
      EventWording wording = WordingOf(record);
      si::v1::EventRecord& wire = *events.add_records();
      wire.set_type(static_cast<si::v1::EventRecord::Type>(wording.type));
      wire.set_objectid(std::move(record.names.object));
      wire.set_message(std::move(wording.message));
      wire.set_timestampnano(absl::ToUnixNanos(ToWallTime(record.time)));
      wire.set_eventchangetype(
          static_cast<si::v1::EventRecord::ChangeType>(wording.change));
      wire.set_eventchangedetail(wording.detail);
      wire.set_referenceid(std::move(record.names.reference));
      if (record.amount != nullptr)
        wire.unsafe_arena_set_allocated_resource(ResourceOf(*record.amount));
    }
  }

  void SetAllocation(si::v1::Allocation& wire, Placed& reply) {
    wire.set_partitionname(std::move(reply.partition));
    wire.set_applicationid(std::move(reply.application));
    wire.set_allocationkey(std::move(reply.key));
    wire.set_nodeid(std::move(reply.node));
    SetId(wire, std::move(reply.id));
    wire.unsafe_arena_set_allocated_resourceperalloc(ResourceOf(*reply.size));
    if (reply.details != nullptr)
      wire.set_taskgroupname(reply.details->task_group);
    if (!reply.devices.empty())
      (*wire.mutable_allocationtags())[kDevicesTag] = std::move(reply.devices);
    const AskTraits& traits = reply.traits;
    wire.set_priority(traits.priority);
    wire.set_placeholder(traits.placeholder);
    wire.set_originator(traits.originator);
    if (traits.allow_preempt_self || traits.allow_preempt_other) {
      wire.mutable_preemptionpolicy()->set_allowpreemptself(
          traits.allow_preempt_self);
      wire.mutable_preemptionpolicy()->set_allowpreemptother(
          traits.allow_preempt_other);
    }
  }

  void operator()(AllocationRejected& reply) {
    if (reply.dialect == Dialect::kAsks) {
      SetRejection(*allocations().add_rejected(), reply);
    } else {
      SetRejection(*allocations().add_rejectedallocations(), reply);
    }
    v1::Origin& origin = *notice_->add_origins();
    origin.set_request(reply.request);
    origin.set_partition(Echo(reply.partition));
    origin.set_id(Echo(reply.id));
  }

  void operator()(Released& reply) {
    if (reply.counted_ask)
      return SetRelease(*allocations().add_releasedasks(), reply);
    si::v1::AllocationRelease& wire = *allocations().add_released();
    SetRelease(wire, reply);
    SetId(wire, std::move(reply.id));
  }

  void operator()(ApplicationAccepted& reply) {
    applications().add_accepted()->set_applicationid(std::move(reply.id));
  }

  void operator()(ApplicationRejected& reply) {
    si::v1::RejectedApplication& wire = *applications().add_rejected();
    wire.set_applicationid(Echo(reply.id));
    wire.set_reason(std::move(reply.reason));
  }

  void operator()(ApplicationUpdated& reply) {
    si::v1::UpdatedApplication& wire = *applications().add_updated();
    wire.set_applicationid(std::move(reply.id));
    wire.set_state(StateName(reply.state));
    wire.set_statetransitiontimestamp(
        absl::ToUnixNanos(ToWallTime(reply.time)));
    wire.set_message(reply.message);
  }

  void operator()(NodeAccepted& reply) {
    nodes().add_accepted()->set_nodeid(std::move(reply.id));
  }

  void operator()(NodeRejected& reply) {
    si::v1::RejectedNode& wire = *nodes().add_rejected();
    wire.set_nodeid(Echo(reply.id));
    wire.set_reason(std::move(reply.reason));
  }

 private:
  v1::Notice& NewNotice() {
    notice_ = response_.add_notices();
    notice_->set_handled(progress_.handled);
    notice_->set_answered(progress_.answered);
    return *notice_;
  }
  si::v1::AllocationResponse& allocations() {
    return *notice_->mutable_allocations();
  }
  si::v1::ApplicationResponse& applications() {
    return *notice_->mutable_applications();
  }
  si::v1::NodeResponse& nodes() { return *notice_->mutable_nodes(); }

  static google::protobuf::ArenaOptions Options(size_t replies) {
    google::protobuf::ArenaOptions options;
    options.start_block_size = options.max_block_size = 1024 + 384 * replies;
    return options;
  }

  template <typename Message>
  Message& New() {
    return *google::protobuf::Arena::CreateMessage<Message>(&arena_);
  }

  // Building a map costs more than the rest of a placement, so placements of
  // one size share one. The arena owns it, and the response is only read.
  si::v1::Resource* ResourceOf(const NamedResource& size) {
    si::v1::Resource*& resource = resources_[&size];
    if (resource != nullptr) return resource;
    resource = &New<si::v1::Resource>();
    for (const auto& [type, amount] : size)
      (*resource->mutable_resources())[type].set_value(amount);
    return resource;
  }

  google::protobuf::Arena arena_;
  v1::SessionResponse& response_ = New<v1::SessionResponse>();
  v1::Notice* notice_ = nullptr;
  SessionProgress progress_;
  absl::flat_hash_map<const NamedResource*, si::v1::Resource*> resources_;
};

}  // namespace

void EncodeResponse(
    Batch batch,
    absl::FunctionRef<void(const google::protobuf::Message&)> use) {
  Encoder encoder(batch.replies.size());
  encoder.Add(batch);
  // A mark is an empty response.
  const v1::Notice& notice = batch.is_mark() ? v1::Notice::default_instance()
                                             : encoder.response().notices(0);
  if (batch.lane == Lane::kAllocations) use(notice.allocations());
  if (batch.lane == Lane::kApplications) use(notice.applications());
  if (batch.lane == Lane::kNodes) use(notice.nodes());
}

void EncodeNotices(std::vector<Batch> batches,
                   absl::FunctionRef<void(const v1::SessionResponse&)> use) {
  size_t replies = 0;
  for (const Batch& batch : batches) {
    replies += batch.replies.size();
    // A record takes a quarter of the arena that a reply does.
    if (batch.commit.has_value()) replies += batch.commit->put.size() / 4;
  }
  Encoder encoder(replies);
  for (Batch& batch : batches) encoder.Add(batch);
  use(encoder.response());
}

}  // namespace berth
