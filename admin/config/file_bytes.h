#ifndef BERTH_ADMIN_CONFIG_FILE_BYTES_H_
#define BERTH_ADMIN_CONFIG_FILE_BYTES_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

// All that the file or descriptor holds, unless that is past the limit of a
// configuration file. Either may be a pipe. `name` is for messages.
absl::StatusOr<std::string> ReadFileBytes(const std::string& path);
absl::StatusOr<std::string> ReadFileBytes(int descriptor,
                                          absl::string_view name);

}  // namespace berth

#endif  // BERTH_ADMIN_CONFIG_FILE_BYTES_H_
