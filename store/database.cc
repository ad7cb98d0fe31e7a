#include "store/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"

namespace berth {
namespace {

// "BRTH", in the file's header.
constexpr int kApplicationId = 0x42525448;
// For someone who has the file open in another program.
constexpr int kBusyMilliseconds = 2000;

absl::Status Damaged(const std::string& name, absl::string_view cause) {
  return absl::DataLossError(absl::StrFormat(
      "the database %s is damaged (%s); restore it from a backup, or move it "
      "away to start without its data",
      name, Printable(cause)));
}

absl::Status CannotOpen(const std::string& name, absl::string_view cause) {
  return absl::UnavailableError(
      absl::StrFormat("cannot open the database %s: %s", name, cause));
}

// Only reads. Returns the schema version.
absl::StatusOr<int> Inspect(SQLite::Database& sqlite, const std::string& name,
                            size_t newest) {
  const int application = sqlite.execAndGet("PRAGMA application_id").getInt();
  const int version = sqlite.execAndGet("PRAGMA user_version").getInt();
  const bool blank =
      application == 0 && version == 0 &&
      sqlite.execAndGet("SELECT count(*) FROM sqlite_schema").getInt() == 0;
  if (!blank && (application != kApplicationId || version < 1)) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the database %s is not one of Berth's; move it away", name));
  }
  if (std::cmp_greater(version, newest)) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the database %s has schema version %d, and this Berth knows only up "
        "to %d; run the newer Berth that wrote it",
        name, version, newest));
  }
  const std::string verdict =
      sqlite.execAndGet("PRAGMA quick_check(1)").getString();
  if (verdict != "ok") return Damaged(name, verdict);
  return version;
}

void Migrate(SQLite::Database& sqlite, int version,
             absl::Span<const char* const> migrations) {
  if (std::cmp_equal(version, migrations.size())) return;
  SQLite::Transaction transaction(sqlite);
  for (const char* migration : migrations.subspan(version)) {
    sqlite.exec(migration);
  }
  sqlite.exec(
      absl::StrFormat("PRAGMA application_id = %d; "
                      "PRAGMA user_version = %d",
                      kApplicationId, migrations.size()));
  transaction.commit();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(
    const std::filesystem::path& path,
    absl::Span<const char* const> migrations) {
  std::string name = Printable(path.string());
  // SQLite would make it readable by all, and open it read-only without a word.
  const int file =
      open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return CannotOpen(name, std::generic_category().message(errno));
  close(file);

  try {
    auto sqlite = std::make_unique<SQLite::Database>(
        path.string(), SQLite::OPEN_READWRITE, kBusyMilliseconds);
    const absl::StatusOr<int> version =
        Inspect(*sqlite, name, migrations.size());
    if (!version.ok()) return version.status();
    sqlite->exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
        "PRAGMA foreign_keys = ON");
    Migrate(*sqlite, *version, migrations);
    return std::unique_ptr<Database>(
        new Database(std::move(sqlite), std::move(name)));
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode();
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB
               ? Damaged(name, error.what())
               : CannotOpen(name, error.what());
  }
}

std::unique_ptr<Database> Database::InMemory() {
  auto sqlite =
      std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
  sqlite->exec("PRAGMA foreign_keys = ON");
  Migrate(*sqlite, 0, Migrations());
  return std::unique_ptr<Database>(
      new Database(std::move(sqlite), "in memory"));
}

Database::Database(std::unique_ptr<SQLite::Database> sqlite, std::string name)
    : sqlite_(std::move(sqlite)), name_(std::move(name)) {}

Database::~Database() = default;

absl::Status Database::Transact(
    absl::FunctionRef<void(SQLite::Database&)> work) {
  const std::lock_guard lock(mutex_);
  try {
    SQLite::Transaction transaction(*sqlite_);
    work(*sqlite_);
    transaction.commit();
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    return absl::UnavailableError(
        absl::StrCat("the database ", name_, " failed: ", error.what()));
  }
}

}  // namespace berth
