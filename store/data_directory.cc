#include "store/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

// Returns an errno, or 0.
int MakePrivateDirectories(const fs::path& path) {
  fs::path so_far;
  for (const fs::path& part : path) {
    so_far /= part;
    if (mkdir(so_far.c_str(), S_IRWXU) != 0 && errno != EEXIST) return errno;
  }
  return 0;
}

absl::Status Unusable(const fs::path& path, int error) {
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot write to the data directory ", Printable(path.string()), ": ",
      std::generic_category().message(error),
      "; name another with --data-dir"));
}

}  // namespace

absl::StatusOr<fs::path> DataDirectory::Locate(const std::string& given) {
  if (!given.empty()) return fs::path(given);
  // The XDG specification says to ignore a path that is not absolute.
  if (const char* state = std::getenv("XDG_STATE_HOME");
      state != nullptr && state[0] == '/') {
    return fs::path(state) / "berth";
  }
  if (const char* home = std::getenv("HOME");
      home != nullptr && home[0] != '\0') {
    return fs::path(home) / ".local/state/berth";
  }
  return absl::FailedPreconditionError(
      "neither XDG_STATE_HOME nor HOME is set; name the data directory with "
      "--data-dir");
}

absl::StatusOr<std::unique_ptr<DataDirectory>> DataDirectory::Lock(
    const fs::path& path) {
  if (const int error = MakePrivateDirectories(path); error != 0) {
    return Unusable(path, error);
  }
  if (access((path / "").c_str(), W_OK | X_OK) != 0) {
    return Unusable(path, errno);
  }
  const int lock = open((path / kLockFile).c_str(),
                        O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock < 0) return Unusable(path, errno);
  std::unique_ptr<DataDirectory> directory(new DataDirectory(lock));
  if (flock(lock, LOCK_EX | LOCK_NB) == 0) return directory;
  if (errno != EWOULDBLOCK) return Unusable(path, errno);
  return absl::FailedPreconditionError(
      absl::StrCat("the data directory ", Printable(path.string()),
                   " is in use by another server; stop that one, or name "
                   "another with --data-dir"));
}

DataDirectory::~DataDirectory() { close(lock_); }

bool SyncToDisk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  return synced;
}

}  // namespace berth
