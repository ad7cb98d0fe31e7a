#ifndef BERTH_SIMULATOR_ENGINE_H_
#define BERTH_SIMULATOR_ENGINE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "scheduler/model/input.h"
#include "scheduler/model/output.h"

namespace berth {

// A scheduler as the virtual cluster drives it: one RM, already registered.
// Apply() is a step of the ClusterContext, and Schedule() one with DecideNow.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void Apply(Input event, absl::Time now, Output& out) = 0;
  // Returns once it has come to rest.
  virtual void Schedule(absl::Time now, Output& out) = 0;
  virtual std::optional<absl::Time> NextDeadline() const = 0;

  // The defaults from here on are for the engines of tests, which have one
  // queue and no configuration.

  // The qualified name to put in entries.
  virtual std::string PartitionName() const { return "[simulator]default"; }
  // Those of its topology, widest first.
  virtual std::vector<std::string> Levels() const { return {}; }
  // The path of the queue that `application` is in; empty if there is none.
  virtual std::string QueueOf(const std::string& /*application*/) {
    return "root.default";
  }
  // The same for where the placement rules would put it.
  virtual std::string QueueFor(const NewApplication& /*application*/) {
    return "";
  }
  // Nothing if there is no such queue at present.
  virtual std::optional<NamedResource> GuaranteeOf(
      const std::string& /*path*/) {
    return NamedResource();
  }
  // The free room that reservations keep at present.
  virtual NamedResource KeptIdle() const { return {}; }
  // What holds back the pending ask of `application`.
  virtual std::string WhyPending(const std::string& /*application*/) {
    return "it was never placed";
  }
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_ENGINE_H_
