#ifndef BERTH_CLI_DEMO_DEMO_H_
#define BERTH_CLI_DEMO_DEMO_H_

#include "absl/status/status.h"

namespace berth {

struct DemoOptions {
  // Whether to leave the server running after a success, with live work.
  bool keep = false;
};

// Shows fair sharing and recovery from a kill -9 on a real server, which is
// this program run again, and tells of it on standard output. Fails if the
// books differ after the replay. Call it from the main thread.
absl::Status RunDemo(const DemoOptions& options);

}  // namespace berth

#endif  // BERTH_CLI_DEMO_DEMO_H_
