#ifndef BERTH_STORE_DATABASE_H_
#define BERTH_STORE_DATABASE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "store/migrations.h"

namespace SQLite {
class Database;
}

namespace berth {

class WalGuard;

// Berth's SQLite file. Thread-safe: calls take turns. They wait for the disk,
// so none may be made from the scheduler's loop.
class Database {
 public:
  // Makes the file if it is missing, and brings its schema up to date, all or
  // nothing. Refuses one that is damaged, is not Berth's, has a newer schema or
  // lies beside another file's `-wal`, and leaves it as it is.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::filesystem::path& path,
      absl::Span<const char* const> migrations = Migrations());
  // One with the same schema, that lasts only as long as the object.
  static std::unique_ptr<Database> InMemory();
  ~Database();

  // Whether another process may be writing to a file.
  enum class Writers : uint8_t { kNone, kPossible };
  // Checks `from` as Open() does, without changing it, and writes all that it
  // holds into the empty file `to`, which then needs no `-wal`.
  static absl::Status Copy(const std::filesystem::path& from, Writers writers,
                           const std::filesystem::path& to);

  // Runs `work` in one transaction, which is on disk if the result is OK. What
  // SQLite throws in it undoes all of it and becomes UNAVAILABLE.
  absl::Status Transact(absl::FunctionRef<void(SQLite::Database&)> work);

  // Shows `work` the database as of one moment, on a connection of its own, so
  // that a long query holds up no transaction. It must not write.
  absl::Status Read(absl::FunctionRef<void(SQLite::Database&)> work);

 private:
  Database(std::unique_ptr<SQLite::Database> sqlite, std::string name);

  std::mutex mutex_;
  std::unique_ptr<SQLite::Database> sqlite_;
  // Null in memory.
  std::unique_ptr<WalGuard> guard_;
  // The path, for messages.
  std::string name_;
  // Empty in memory.
  std::filesystem::path path_;
};

}  // namespace berth

#endif  // BERTH_STORE_DATABASE_H_
