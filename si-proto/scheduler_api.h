#ifndef BERTH_SI_PROTO_SCHEDULER_API_H_
#define BERTH_SI_PROTO_SCHEDULER_API_H_

#include <memory>

#include "absl/status/status.h"
#include "si-proto/si.pb.h"

namespace berth {

// Which of the optional calls of a ResourceManagerCallback are made.
struct CallbackOffers {
  // Predicates() and PreemptionPredicates(). Without them, every answer is yes.
  bool predicates = false;
  bool scheduling_states = false;
  bool events = false;
  // Assume() and Forget(), for predicates that depend on a gang's other
  // members.
  bool assumptions = false;
};

// How a shim hears from the scheduler. The calls of one registration come one
// at a time, in the order decided, on a thread of their own. Only
// UpdateContainerSchedulingState() and SendEvent() have a second thread, so
// that they hold up no placement. All may block, may use the SchedulerApi, and
// must not throw. A response is valid during the call only.
class ResourceManagerCallback {
 public:
  virtual ~ResourceManagerCallback() = default;

  virtual void UpdateAllocation(const si::v1::AllocationResponse& response) = 0;
  virtual void UpdateApplication(
      const si::v1::ApplicationResponse& response) = 0;
  virtual void UpdateNode(const si::v1::NodeResponse& response) = 0;

  // Asked once, on registering.
  virtual CallbackOffers offers() const { return {}; }

  // Whether the ask may use the node. An error says why not. Every placement
  // and release that was decided before has been delivered. An answer may
  // change at any time: refused asks are tried again. If no answer comes for
  // 60 s, the registration is lost.
  virtual absl::Status Predicates(const si::v1::PredicatesArgs& /*args*/) {
    return absl::OkStatus();
  }

  // Whether the ask could use the node without the victims, and how many of
  // them must go. An index past the list is a failure.
  virtual si::v1::PreemptionPredicatesResponse PreemptionPredicates(
      const si::v1::PreemptionPredicatesArgs& args) {
    si::v1::PreemptionPredicatesResponse response;
    response.set_success(true);
    response.set_index(args.startindex());
    return response;
  }

  // Once for an ask that lacks only a node: the cue for an autoscaler.
  virtual void UpdateContainerSchedulingState(
      const si::v1::UpdateContainerSchedulingStateRequest& /*request*/) {}

  // At most every 2 s. Events beyond `event.requestCapacity` are dropped.
  virtual void SendEvent(const google::protobuf::RepeatedPtrField<
                         si::v1::EventRecord>& /*events*/) {}

  // The last call, if the registration has failed: responses are lost, and the
  // shim must register again and replay.
  virtual void RegistrationLost(const absl::Status& /*cause*/) {}

  // Has both predicates take a member of a gang for placed on that node, while
  // they are asked about later members. It must not be started. An error is a
  // refusal of the node, and leaves nothing to forget.
  virtual absl::Status Assume(const si::v1::PredicatesArgs& /*member*/) {
    return absl::OkStatus();
  }

  // Undoes Assume(), last first. Each is undone before any call but those of
  // the predicates, even if the gang is then placed.
  virtual void Forget(const si::v1::PredicatesArgs& /*member*/) {}
};

// How a shim speaks to the scheduler. Thread-safe.
class SchedulerApi {
 public:
  virtual ~SchedulerApi() = default;

  // Returns once the RM's partitions exist. For a known rmID, it discards all
  // that was held for it, undelivered responses included. A failure, such as
  // INVALID_ARGUMENT for bad queues, changes nothing.
  virtual absl::Status RegisterResourceManager(
      const si::v1::RegisterResourceManagerRequest& request,
      std::shared_ptr<ResourceManagerCallback> callback) = 0;

  // These queue the request, in one order for all three, and never wait for a
  // callback. Each entry is accepted or rejected through the callback.
  //
  // An error means that nothing was queued: FAILED_PRECONDITION if the rmID is
  // not registered; RESOURCE_EXHAUSTED if the shim is so far behind with its
  // responses that no more requests can be held.
  virtual absl::Status UpdateAllocation(
      const si::v1::AllocationRequest& request) = 0;
  virtual absl::Status UpdateApplication(
      const si::v1::ApplicationRequest& request) = 0;
  virtual absl::Status UpdateNode(const si::v1::NodeRequest& request) = 0;

  // For the request's `allocationsToRelease`, which the shim could not start:
  // each is freed and pending again at its age. Queued as the three above.
  virtual absl::Status TakeBack(const si::v1::AllocationRequest& /*request*/) {
    return absl::UnimplementedError("this client cannot take back allocations");
  }

  // Reloads the RM's queues, after the requests sent before, and replaces its
  // extraConfig. A failure changes nothing.
  virtual absl::Status UpdateConfiguration(
      const si::v1::UpdateConfigurationRequest& request) = 0;
};

}  // namespace berth

#endif  // BERTH_SI_PROTO_SCHEDULER_API_H_
