#ifndef BERTH_CLI_DEMO_LIVE_SHIM_H_
#define BERTH_CLI_DEMO_LIVE_SHIM_H_

#include <string>

#include "absl/status/status.h"

namespace berth::demo {

// What RunLiveShim() prints once its first tasks have been placed.
inline constexpr char kLiveShimReady[] = "work is running";

// Registers as the demo's RM with the server at `grpc`, which forgets the
// cluster that it had. Then submits and ends jobs until the server is gone.
absl::Status RunLiveShim(const std::string& grpc);

}  // namespace berth::demo

#endif  // BERTH_CLI_DEMO_LIVE_SHIM_H_
