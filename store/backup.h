#ifndef BERTH_STORE_BACKUP_H_
#define BERTH_STORE_BACKUP_H_

#include <filesystem>

#include "absl/status/statusor.h"

namespace berth {

// Writes the database of a data directory, as of one moment, to the new file
// `backup`. A server may be running. A failure leaves no file.
absl::Status BackUp(const std::filesystem::path& data_directory,
                    const std::filesystem::path& backup);

// Checks `backup`, and makes a copy of it the database of a data directory that
// no server is using. Returns the new folder in which the former database is
// kept, or an empty path if there was none.
absl::StatusOr<std::filesystem::path> Restore(
    const std::filesystem::path& backup,
    const std::filesystem::path& data_directory);

}  // namespace berth

#endif  // BERTH_STORE_BACKUP_H_
