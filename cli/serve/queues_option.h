#ifndef BERTH_CLI_SERVE_QUEUES_OPTION_H_
#define BERTH_CLI_SERVE_QUEUES_OPTION_H_

#include <string>

#include "absl/status/statusor.h"
#include "admin/config/config_service.h"
#include "admin/config/queues_file.h"

namespace berth {

// Reads and checks the file of --queues, and logs its warnings.
absl::StatusOr<QueuesFile> LoadQueues(const std::string& path);

}  // namespace berth

#endif  // BERTH_CLI_SERVE_QUEUES_OPTION_H_
