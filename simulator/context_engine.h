#ifndef BERTH_SIMULATOR_CONTEXT_ENGINE_H_
#define BERTH_SIMULATOR_CONTEXT_ENGINE_H_

#include <memory>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "core/config/config.h"
#include "simulator/engine.h"

namespace berth {

// The real scheduler: a ClusterContext with `config` in force since the Unix
// epoch. It uses the partition `default`, or else the first.
//
// The queue names in `bare_names` say nothing of their parents. Under the
// default placement rule, each stands for the one leaf that has it, however
// deep.
absl::StatusOr<std::unique_ptr<Engine>> MakeContextEngine(
    std::shared_ptr<const Config> config,
    const absl::flat_hash_set<std::string>& bare_names = {});

}  // namespace berth

#endif  // BERTH_SIMULATOR_CONTEXT_ENGINE_H_
