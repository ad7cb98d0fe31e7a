#include "store/config_revisions.h"

#include <SQLiteCpp/SQLiteCpp.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {

std::string Describe(const Revision& revision) {
  return absl::StrCat(
      revision.restores.has_value()
          ? absl::StrCat("roll the queues back to revision ",
                         *revision.restores)
          : "apply the queues of " + Quoted(revision.file_name),
      revision.rm.empty() ? "" : " for RM " + Quoted(revision.rm),
      ", as revision ", revision.number);
}

absl::StatusOr<std::vector<Revision>> LoadRevisions(Database& database) {
  std::vector<Revision> revisions;
  absl::Status fault = database.Transact([&](SQLite::Database& sqlite) {
    SQLite::Statement row(
        sqlite,
        "SELECT number, time_ms, source, rm, file_name, checksum, restores "
        "FROM config_revisions ORDER BY number");
    while (row.executeStep()) {
      Revision& revision = revisions.emplace_back(
          Revision{.number = row.getColumn(0).getInt64(),
                   .time = absl::FromUnixMillis(row.getColumn(1).getInt64()),
                   .source = row.getColumn(2).getString(),
                   .rm = row.getColumn(3).getString(),
                   .file_name = row.getColumn(4).getString(),
                   .checksum = row.getColumn(5).getString()});
      if (!row.isColumnNull(6)) revision.restores = row.getColumn(6).getInt64();
    }
  });
  if (!fault.ok()) return fault;
  int64_t expected = 0;
  for (const Revision& revision : revisions) {
    ++expected;
    const int64_t restores = revision.restores.value_or(0);
    if (revision.number != expected || restores < 0 || restores >= expected) {
      return absl::DataLossError(
          absl::StrCat("configuration revision ", expected,
                       " is missing from the database or damaged; restore it "
                       "from a backup"));
    }
  }
  return revisions;
}

absl::StatusOr<std::string> LoadRevisionText(Database& database,
                                             int64_t number) {
  std::optional<std::string> text;
  absl::Status fault = database.Transact([&](SQLite::Database& sqlite) {
    SQLite::Statement row(sqlite,
                          "SELECT text FROM config_revisions "
                          "WHERE number = ? AND text IS NOT NULL");
    row.bind(1, number);
    if (row.executeStep()) text = row.getColumn(0).getString();
  });
  if (!fault.ok()) return fault;
  if (text.has_value()) return *std::move(text);
  return absl::NotFoundError(
      absl::StrCat("there is no text of revision ", number));
}

absl::Status AppendRevision(Database& database, const Revision& revision,
                            absl::string_view text) {
  return database.Transact([&](SQLite::Database& sqlite) {
    // What is left unbound is NULL.
    SQLite::Statement row(sqlite,
                          "INSERT INTO config_revisions (number, time_ms, "
                          "source, rm, file_name, checksum, restores, text) "
                          "VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    row.bind(1, revision.number);
    row.bind(2, absl::ToUnixMillis(revision.time));
    row.bind(3, revision.source);
    if (!revision.rm.empty()) row.bind(4, revision.rm);
    if (revision.restores.has_value()) {
      row.bind(7, *revision.restores);
    } else {
      row.bind(5, revision.file_name);
      row.bind(6, revision.checksum);
      // A null pointer would bind NULL, not zero bytes.
      row.bindNoCopy(8, text.empty() ? "" : text.data(),
                     static_cast<int>(text.size()));
    }
    row.exec();
  });
}

}  // namespace berth
