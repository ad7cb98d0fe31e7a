#include "store/backup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "store/data_directory.h"
#include "store/database.h"
#include "store/wal_guard.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

absl::Status CannotWrite(const fs::path& path, int error) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write ", Printable(path.string()), ": ",
                   std::generic_category().message(error)));
}

// Writes a copy of the database `from` beside `to`, with mode 0600, and gives
// it that name once it is whole and `prepare` has succeeded.
absl::Status InstallCopy(
    const fs::path& from, Database::Writers writers, const fs::path& to,
    absl::FunctionRef<absl::Status(const fs::path& draft)> prepare) {
  std::string draft = to.string() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return CannotWrite(to, errno);
  close(file);
  const absl::Cleanup remover = [&] { unlink(draft.c_str()); };
  if (absl::Status fault = Database::Copy(from, writers, draft); !fault.ok())
    return fault;
  if (absl::Status fault = prepare(draft); !fault.ok()) return fault;
  if (!SyncToDisk(draft) || rename(draft.c_str(), to.c_str()) != 0 ||
      !SyncToDisk(fs::absolute(to).parent_path())) {
    return CannotWrite(to, errno);
  }
  return absl::OkStatus();
}

// Copies the files as they are, since they may be damaged. `kept` becomes the
// folder that holds them, if there are any.
absl::Status KeepFormer(const fs::path& database, fs::path& kept) {
  for (const char* suffix : {"", kWalSuffix, kStampSuffix}) {
    const fs::path former = database.string() + suffix;
    std::error_code error;
    if (!fs::exists(former, error)) continue;
    if (kept.empty()) {
      std::string folder = database.parent_path() / "replaced-XXXXXX";
      if (mkdtemp(folder.data()) == nullptr) return CannotWrite(folder, errno);
      kept = folder;
    }
    if (!fs::copy_file(former, kept / former.filename(), error)) {
      const int cause = error.value();
      fs::remove_all(kept, error);
      return CannotWrite(kept, cause);
    }
  }
  return absl::OkStatus();
}

// Root may restore for a server that runs as another user.
absl::Status GiveToOwnerOf(const fs::path& directory, const fs::path& file) {
  struct stat owner{};
  if (geteuid() == 0 && (stat(directory.c_str(), &owner) != 0 ||
                         lchown(file.c_str(), owner.st_uid, owner.st_gid) != 0))
    return CannotWrite(file, errno);
  return absl::OkStatus();
}

}  // namespace

absl::Status BackUp(const fs::path& data_directory, const fs::path& backup) {
  if (std::error_code error; fs::exists(fs::symlink_status(backup, error))) {
    return absl::AlreadyExistsError(absl::StrCat(
        Printable(backup.string()), " exists already; name a new file"));
  }
  return InstallCopy(
      data_directory / kDatabaseFile, Database::Writers::kPossible, backup,
      [](const fs::path& /*draft*/) { return absl::OkStatus(); });
}

absl::StatusOr<fs::path> Restore(const fs::path& backup,
                                 const fs::path& data_directory) {
  const auto lock = DataDirectory::Lock(data_directory);
  if (!lock.ok()) return lock.status();
  absl::Status fault =
      GiveToOwnerOf(data_directory, data_directory / kLockFile);
  if (!fault.ok()) return fault;
  const fs::path database = data_directory / kDatabaseFile;
  fs::path kept;
  fault = InstallCopy(
      backup, Database::Writers::kNone, database, [&](const fs::path& draft) {
        const absl::Status given = GiveToOwnerOf(data_directory, draft);
        return given.ok() ? KeepFormer(database, kept) : given;
      });
  if (!fault.ok()) return fault;
  // The stamp goes last: until then it keeps a server from using the old -wal.
  for (const char* suffix : {kWalSuffix, kSharedMemorySuffix, kStampSuffix}) {
    const std::string former = database.string() + suffix;
    if (unlink(former.c_str()) != 0 && errno != ENOENT)
      return CannotWrite(former, errno);
  }
  if (!SyncToDisk(data_directory)) return CannotWrite(data_directory, errno);
  return kept;
}

}  // namespace berth
