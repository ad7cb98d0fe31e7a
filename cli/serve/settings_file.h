#ifndef BERTH_CLI_SERVE_SETTINGS_FILE_H_
#define BERTH_CLI_SERVE_SETTINGS_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "quota/settings.h"

namespace berth {

// Reads the file of --settings and the password file that it names, and logs
// its warnings. An empty path gives the defaults.
absl::StatusOr<ServerSettings> LoadSettings(const std::string& path);

}  // namespace berth

#endif  // BERTH_CLI_SERVE_SETTINGS_FILE_H_
