#ifndef BERTH_STORE_WAL_GUARD_H_
#define BERTH_STORE_WAL_GUARD_H_

#include <cstdint>
#include <filesystem>

#include "absl/status/status.h"

namespace SQLite {
class Database;
}

namespace berth {

// Ties a database file to its `-wal`.
//
// SQLite replays whatever `-wal` it finds over whatever file is beside it, and
// has no way to tell that the file was replaced after a crash. So each
// checkpoint, which is the only thing that changes the file, puts a random
// stamp in the file's header, and `-stamp` names the stamps that the `-wal`
// fits. The stamp is the schema cookie, because SQLite's own ways of making a
// backup give the copy another one.
class WalGuard {
 public:
  // Fails if there is a `-wal` that was written for another file. It must come
  // before this process opens the database, whose locks it would drop.
  static absl::Status Check(const std::filesystem::path& database);

  // Takes over the checkpoints of `sqlite`, which is in WAL mode and must not
  // be used after this is gone.
  WalGuard(SQLite::Database& sqlite, const std::filesystem::path& database);
  WalGuard(const WalGuard&) = delete;
  WalGuard& operator=(const WalGuard&) = delete;

  // Between transactions. A checkpoint that fails stays due.
  void CheckpointIfDue();

 private:
  SQLite::Database& sqlite_;
  const std::filesystem::path stamp_file_;
  int32_t next_stamp_;
  bool stamped_ = false;
  int wal_pages_ = 0;
};

// Added to the name of a database, these give the files that go with it.
inline constexpr char kWalSuffix[] = "-wal";
inline constexpr char kSharedMemorySuffix[] = "-shm";
inline constexpr char kStampSuffix[] = "-stamp";

}  // namespace berth

#endif  // BERTH_STORE_WAL_GUARD_H_
