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
#include "absl/strings/str_replace.h"
#include "core/text.h"
#include "store/wal_guard.h"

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

absl::Status OpenFailure(const std::string& name,
                         const SQLite::Exception& error) {
  const int code = error.getErrorCode();
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB
             ? Damaged(name, error.what())
             : CannotOpen(name, error.what());
}

absl::Status Failed(const std::string& name, const SQLite::Exception& error) {
  return absl::UnavailableError(
      absl::StrCat("the database ", name, " failed: ", error.what()));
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
  if (absl::Status fault = WalGuard::Check(path); !fault.ok()) return fault;

  try {
    auto sqlite = std::make_unique<SQLite::Database>(
        path.string(), SQLite::OPEN_READWRITE, kBusyMilliseconds);
    const absl::StatusOr<int> version =
        Inspect(*sqlite, name, migrations.size());
    if (!version.ok()) return version.status();
    sqlite->exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
        "PRAGMA foreign_keys = ON");
    std::unique_ptr<Database> database(new Database(std::move(sqlite), name));
    database->path_ = std::filesystem::absolute(path);
    database->guard_ = std::make_unique<WalGuard>(*database->sqlite_, path);
    Migrate(*database->sqlite_, *version, migrations);
    database->guard_->CheckpointIfDue();
    return database;
  } catch (const SQLite::Exception& error) {
    return OpenFailure(name, error);
  }
}

absl::Status Database::Copy(const std::filesystem::path& from, Writers writers,
                            const std::filesystem::path& to) {
  const std::string name = Printable(from.string());
  std::error_code error;
  if (!std::filesystem::is_regular_file(from, error))
    return CannotOpen(name, error ? error.message() : "it is not a file");
  if (access(from.c_str(), R_OK) != 0)
    return CannotOpen(name, std::generic_category().message(errno));
  if (absl::Status fault = WalGuard::Check(from); !fault.ok()) return fault;
  // Unless it is called immutable, SQLite makes files beside a database that it
  // only reads, and so cannot read a backup in a read-only place.
  const bool immutable =
      writers == Writers::kNone &&
      !std::filesystem::exists(from.string() + kWalSuffix, error);
  const std::string uri = absl::StrCat(
      "file://",
      absl::StrReplaceAll(std::filesystem::absolute(from).string(),
                          {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}),
      immutable ? "?immutable=1" : "");
  try {
    SQLite::Database sqlite(uri, SQLite::OPEN_READONLY | SQLite::OPEN_URI,
                            kBusyMilliseconds);
    const absl::StatusOr<int> version =
        Inspect(sqlite, name, Migrations().size());
    if (!version.ok()) return version.status();
    if (*version == 0) return CannotOpen(name, "it is empty");
    SQLite::Statement vacuum(sqlite, "VACUUM INTO ?");
    vacuum.bind(1, std::filesystem::absolute(to).string());
    if (vacuum.tryExecuteStep() == SQLITE_DONE) return absl::OkStatus();
    return absl::UnavailableError(absl::StrCat(
        "cannot copy the database ", name, ": ", sqlite.getErrorMsg()));
  } catch (const SQLite::Exception& failure) {
    return OpenFailure(name, failure);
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
    if (guard_ != nullptr) guard_->CheckpointIfDue();
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    return Failed(name_, error);
  }
}

absl::Status Database::Read(absl::FunctionRef<void(SQLite::Database&)> work) {
  if (path_.empty()) return Transact(work);
  try {
    SQLite::Database reader(path_.string(), SQLite::OPEN_READONLY,
                            kBusyMilliseconds);
    const SQLite::Transaction snapshot(reader);
    work(reader);
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    return Failed(name_, error);
  }
}

}  // namespace berth
