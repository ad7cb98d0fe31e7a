#ifndef BERTH_ADMIN_CONFIG_QUEUES_FILE_H_
#define BERTH_ADMIN_CONFIG_QUEUES_FILE_H_

#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "core/config/reader.h"

namespace berth {

// An administrator's queues.yaml that has passed the checks.
struct QueuesFile {
  std::string name;
  // As given.
  std::string bytes;
  std::shared_ptr<const Config> config;
};

// ReadConfig(), with a warning for zero bytes. A shim sends those on purpose;
// from an administrator, they are more often a pipe that failed.
ConfigReport ReadQueuesFile(absl::string_view bytes, absl::string_view name);

}  // namespace berth

#endif  // BERTH_ADMIN_CONFIG_QUEUES_FILE_H_
