#ifndef BERTH_CLI_SERVE_QUEUES_OPTION_H_
#define BERTH_CLI_SERVE_QUEUES_OPTION_H_

#include <string>

#include "absl/status/statusor.h"
#include "admin/config/config_service.h"
#include "admin/config/queues_file.h"

namespace berth {

// Reads and checks the file of --queues, and logs its warnings.
absl::StatusOr<QueuesFile> LoadQueues(const std::string& path);

// What SIGHUP does: puts that file in force again, or logs why it cannot. An
// empty path means that there is none.
void OnHangUp(const std::string& path, ConfigService& service);

}  // namespace berth

#endif  // BERTH_CLI_SERVE_QUEUES_OPTION_H_
