#include "rmproxy/wire/encode.h"

#include <google/protobuf/arena.h>

#include <string>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "core/text.h"

namespace berth {
namespace {

std::string Echo(const std::string& id) {
  return std::string(Truncate(id, kEchoedIdBytes));
}

si::v1::TerminationType EncodeTermination(Termination termination) {
  switch (termination) {
    case Termination::kTimeout:
      return si::v1::TIMEOUT;
    case Termination::kPreempted:
      return si::v1::PREEMPTED_BY_SCHEDULER;
    case Termination::kPlaceholderReplaced:
      return si::v1::PLACEHOLDER_REPLACED;
    case Termination::kStoppedByRm:
      break;
  }
  return si::v1::STOPPED_BY_RM;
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
  message.set_terminationtype(EncodeTermination(reply.termination));
  message.set_message(reply.message);
}

// Moves replies into the response of their lane.
class Encoder {
 public:
  explicit Encoder(size_t replies) : arena_(Options(replies)) {}

  void operator()(Placed& reply) {
    si::v1::Allocation& wire = *allocations_.add_new_();
    wire.set_partitionname(std::move(reply.partition));
    wire.set_applicationid(std::move(reply.application));
    wire.set_allocationkey(std::move(reply.key));
    wire.set_nodeid(std::move(reply.node));
    SetId(wire, std::move(reply.id));
    wire.unsafe_arena_set_allocated_resourceperalloc(ResourceOf(*reply.size));
    if (reply.details != nullptr)
      wire.set_taskgroupname(reply.details->task_group);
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
      SetRejection(*allocations_.add_rejected(), reply);
    } else {
      SetRejection(*allocations_.add_rejectedallocations(), reply);
    }
  }

  void operator()(Released& reply) {
    if (reply.counted_ask)
      return SetRelease(*allocations_.add_releasedasks(), reply);
    si::v1::AllocationRelease& wire = *allocations_.add_released();
    SetRelease(wire, reply);
    SetId(wire, std::move(reply.id));
  }

  void operator()(ApplicationAccepted& reply) {
    applications_.add_accepted()->set_applicationid(std::move(reply.id));
  }

  void operator()(ApplicationRejected& reply) {
    si::v1::RejectedApplication& wire = *applications_.add_rejected();
    wire.set_applicationid(Echo(reply.id));
    wire.set_reason(std::move(reply.reason));
  }

  void operator()(ApplicationUpdated& reply) {
    si::v1::UpdatedApplication& wire = *applications_.add_updated();
    wire.set_applicationid(std::move(reply.id));
    wire.set_state(StateName(reply.state));
    wire.set_statetransitiontimestamp(absl::ToUnixNanos(reply.time));
    wire.set_message(reply.message);
  }

  void operator()(NodeAccepted& reply) {
    nodes_.add_accepted()->set_nodeid(std::move(reply.id));
  }

  void operator()(NodeRejected& reply) {
    si::v1::RejectedNode& wire = *nodes_.add_rejected();
    wire.set_nodeid(Echo(reply.id));
    wire.set_reason(std::move(reply.reason));
  }

  void Call(Lane lane, ResourceManagerCallback& callback) const {
    switch (lane) {
      case Lane::kAllocations:
        return callback.UpdateAllocation(allocations_);
      case Lane::kApplications:
        return callback.UpdateApplication(applications_);
      case Lane::kNodes:
        return callback.UpdateNode(nodes_);
    }
  }

 private:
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
  si::v1::AllocationResponse& allocations_ = New<si::v1::AllocationResponse>();
  si::v1::ApplicationResponse& applications_ =
      New<si::v1::ApplicationResponse>();
  si::v1::NodeResponse& nodes_ = New<si::v1::NodeResponse>();
  absl::flat_hash_map<const NamedResource*, si::v1::Resource*> resources_;
};

}  // namespace

void EncodeAndCall(Batch batch, ResourceManagerCallback& callback) {
  Encoder encoder(batch.replies.size());
  for (Reply& reply : batch.replies) std::visit(encoder, reply);
  encoder.Call(batch.lane, callback);
}

}  // namespace berth
