#include "store/wal_guard.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "store/data_directory.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

// As SQLite's own default.
constexpr int kCheckpointPages = 1000;
// In the header of an SQLite file.
constexpr int kSchemaCookieOffset = 40;

// Far above the cookie of a file that was never stamped, and of one length.
int32_t NewStamp() {
  std::random_device random;
  return std::uniform_int_distribution<int32_t>(1'000'000'000,
                                                2'000'000'000)(random);
}

bool HasBytes(const fs::path& path) {
  std::error_code error;
  return fs::file_size(path, error) > 0 && !error;
}

// In place and within one sector, so that a crash leaves the old or the new.
bool WriteStamps(const fs::path& path, int32_t current, int32_t next) {
  const std::string text = absl::StrCat(current, " ", next, "\n");
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_DSYNC | O_CLOEXEC,
                        S_IRUSR | S_IWUSR);
  if (file < 0) return false;
  const bool written =
      write(file, text.data(), text.size()) == std::ssize(text);
  close(file);
  return written;
}

}  // namespace

absl::Status WalGuard::Check(const fs::path& database) {
  const std::string wal = database.string() + kWalSuffix;
  uint32_t current = 0;
  uint32_t next = 0;
  // SQLite itself discards the `-wal` of an empty file.
  if (!HasBytes(wal) || !HasBytes(database) ||
      !(std::ifstream(database.string() + kStampSuffix) >> current >> next)) {
    return absl::OkStatus();
  }
  uint32_t cookie = 0;
  std::ifstream(database)
      .seekg(kSchemaCookieOffset)
      .read(reinterpret_cast<char*>(&cookie), sizeof(cookie));
  if (ntohl(cookie) == current || ntohl(cookie) == next)
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "the database %1$s is not the file that %2$s was written for, which "
      "would undo or damage it; both are left as they are. If you have put a "
      "backup in its place, delete %2$s, or use `berth restore`",
      Printable(database.string()), Printable(wal)));
}

WalGuard::WalGuard(SQLite::Database& sqlite, const fs::path& database)
    : sqlite_(sqlite),
      stamp_file_(database.string() + kStampSuffix),
      next_stamp_(NewStamp()) {
  // The former stamps would refuse this very file once it has its new one.
  if (unlink(stamp_file_.c_str()) == 0)
    SyncToDisk(fs::absolute(database).parent_path());
  sqlite3_wal_hook(
      sqlite.getHandle(),
      [](void* wal_pages, sqlite3* /*handle*/, const char* /*name*/,
         int pages) {
        *static_cast<int*>(wal_pages) = pages;
        return SQLITE_OK;
      },
      &wal_pages_);
}

void WalGuard::CheckpointIfDue() {
  if (stamped_ && wal_pages_ < kCheckpointPages) return;
  try {
    if (sqlite_.execAndGet("PRAGMA schema_version").getInt() != next_stamp_)
      sqlite_.exec(absl::StrCat("PRAGMA schema_version = ", next_stamp_));
  } catch (const SQLite::Exception&) {
    // The transactions themselves report a disk that is full or failing.
    return;
  }
  int pages = 0;
  int copied = 0;
  // A reader in another process, such as a backup, can hold back some pages.
  if (sqlite3_wal_checkpoint_v2(sqlite_.getHandle(), nullptr,
                                SQLITE_CHECKPOINT_PASSIVE, &pages,
                                &copied) != SQLITE_OK ||
      copied < pages) {
    return;
  }
  const int32_t after_next = NewStamp();
  if (!WriteStamps(stamp_file_, next_stamp_, after_next)) return;
  next_stamp_ = after_next;
  stamped_ = true;
  wal_pages_ = 0;
}

}  // namespace berth
