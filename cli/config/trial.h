#ifndef BERTH_CLI_CONFIG_TRIAL_H_
#define BERTH_CLI_CONFIG_TRIAL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "admin/json/json.h"
#include "cli/config/config.h"
#include "core/config/config.h"
#include "scheduler/views/views.h"

namespace berth {

// Where an application would land in a cluster that has just loaded a file.
struct PlacementTrial {
  // With the groups that the scheduler would use.
  Submitter submitter;
  QueuePlacement placement;
};

// Fails if there is no such partition. An application that would be rejected
// is no failure: its placement has no queue, and its last step says why.
absl::StatusOr<PlacementTrial> TryPlacement(
    const std::shared_ptr<const Config>& config, const TrialOptions& options);

std::string DescribeTrial(const PlacementTrial& trial);
JsonObject TrialJson(const PlacementTrial& trial);

}  // namespace berth

#endif  // BERTH_CLI_CONFIG_TRIAL_H_
