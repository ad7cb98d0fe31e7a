#ifndef BERTH_STORE_DATA_DIRECTORY_H_
#define BERTH_STORE_DATA_DIRECTORY_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace berth {

// The folder that holds a server's own data, locked while this object lives.
// The kernel holds the lock, so it also ends with the process, however that
// ends.
class DataDirectory {
 public:
  // `given`, unless that is empty; then $XDG_STATE_HOME/berth, or else
  // ~/.local/state/berth.
  static absl::StatusOr<std::filesystem::path> Locate(const std::string& given);

  // Makes it, with mode 0700, if it is missing. Fails if it cannot be written
  // or is in use.
  static absl::StatusOr<std::unique_ptr<DataDirectory>> Lock(
      const std::filesystem::path& path);

  DataDirectory(const DataDirectory&) = delete;
  DataDirectory& operator=(const DataDirectory&) = delete;
  ~DataDirectory();

 private:
  explicit DataDirectory(int lock) : lock_(lock) {}

  int lock_;
};

// For a file or a directory. A failure sets errno.
bool SyncToDisk(const std::filesystem::path& path);

// The files in it.
inline constexpr char kDatabaseFile[] = "berth.db";
inline constexpr char kLockFile[] = "lock";
inline constexpr char kAdminTokenFile[] = "admin.token";
inline constexpr char kClientTokenFile[] = "client.token";

}  // namespace berth

#endif  // BERTH_STORE_DATA_DIRECTORY_H_
