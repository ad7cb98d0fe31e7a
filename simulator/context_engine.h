#ifndef BERTH_SIMULATOR_CONTEXT_ENGINE_H_
#define BERTH_SIMULATOR_CONTEXT_ENGINE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/config/config.h"
#include "simulator/engine.h"

namespace berth {

// The real scheduler: a ClusterContext with `config` in force since the Unix
// epoch. It uses the partition `default`, or else the first.
absl::StatusOr<std::unique_ptr<Engine>> MakeContextEngine(
    std::shared_ptr<const Config> config);

}  // namespace berth

#endif  // BERTH_SIMULATOR_CONTEXT_ENGINE_H_
