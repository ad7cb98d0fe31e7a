#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "store/admission_records.h"
#include "store/config_revisions.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

// A copy, so that a change to the first migration cannot hide here.
constexpr char kFirstRelease[] = R"sql(
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1112691784;
PRAGMA user_version = 1;
CREATE TABLE config_revisions (
  number INTEGER PRIMARY KEY CHECK (number > 0), time_ms INTEGER NOT NULL,
  source TEXT NOT NULL, rm TEXT CHECK (rm <> ''), file_name TEXT, checksum TEXT,
  restores INTEGER CHECK (restores >= 0 AND restores < number), text BLOB,
  CHECK ((text IS NULL) = (restores IS NOT NULL))
) STRICT;
CREATE TRIGGER config_revisions_no_update BEFORE UPDATE ON config_revisions
BEGIN SELECT RAISE(ABORT, 'config_revisions is append-only'); END;
CREATE TRIGGER config_revisions_no_delete BEFORE DELETE ON config_revisions
BEGIN SELECT RAISE(ABORT, 'config_revisions is append-only'); END;
INSERT INTO config_revisions
VALUES (1, 1000, 'apply', NULL, 'q.yaml', 'AB', NULL, CAST('partitions: []' AS BLOB));
)sql";

using DatabaseTest = QuotaTest;

TEST_F(DatabaseTest, FirstReleasesFileKeepsItsRevisionsAndGainsTheNewTables) {
  const std::string file = directory_->path() / "old.db";
  SQLite::Database(file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(kFirstRelease);
  const std::unique_ptr<Database> database = Database::Open(file).value();
  EXPECT_EQ(LoadRevisions(*database).value().at(0).file_name, "q.yaml");
  EXPECT_EQ(LoadRevisionText(*database, 1).value(), "partitions: []");

  const auto store = MakeSqliteStore(*database, absl::Now);
  EXPECT_EQ(store->Apply({{TokenCall::Kind::kAllocate, "key", "ex:a:d:e-1", 1}})
                .at(0)
                .value()
                .held,
            1);
  EXPECT_TRUE(
      store->ChangeClusters({{.cluster = "c", .after = {.report = "r"}}})
          .value());
  const AdmissionRecords records = {
      .jobs = {{"j",
                {"ns", "t", -3, "p", "root.q", "app", {{"cpu", 500}}},
                JobState::kFailed,
                2,
                1,
                absl::FromUnixMillis(1),
                absl::FromUnixMillis(2),
                absl::FromUnixMillis(3),
                absl::FromUnixMillis(4)}},
      .quotas = {{"ns", "q", {{"cpu", 2}}, {{"cpu", 0}}}}};
  ASSERT_EQ(ReplaceAdmissionRecords(*database, {}, records), absl::OkStatus());
  EXPECT_EQ(LoadAdmissionRecords(*database)->jobs, records.jobs);
  EXPECT_EQ(LoadAdmissionRecords(*database)->quotas, records.quotas);
}

TEST_F(DatabaseTest, StoredTimesMoveWithTheWallClock) {
  absl::Duration steps;
  const auto store = MakeSqliteStore(
      *database_, [&] { return clock_.now(); }, [&] { return steps; });
  ASSERT_TRUE(store
                  ->Apply({{.kind = TokenCall::Kind::kKeep,
                            .key = "key",
                            .token = "ex:a:d:e-1",
                            .ttl = absl::Minutes(1)}})
                  .at(0)
                  .ok());
  for (const int hours : {1, -1}) {
    steps = absl::Hours(hours);
    const auto listed = store->Apply({{TokenCall::Kind::kList, "key"}});
    EXPECT_EQ(listed.at(0).value().tokens.at(0).expires,
              clock_.now() + steps + absl::Minutes(1));
  }
  ASSERT_EQ(ReplaceAdmissionRecords(
                *database_, {},
                {.jobs = {{.id = "j", .arrived = clock_.now()}}}, steps),
            absl::OkStatus());
  EXPECT_EQ(LoadAdmissionRecords(*database_)->jobs.at(0).arrived,
            clock_.now() + steps);
}

TEST_F(DatabaseTest, FullDatabaseFailsTheWholeBatchAndKeepsWhatItHad) {
  const auto store = NewSqliteStore();
  std::vector<TokenCall> calls = {
      {TokenCall::Kind::kAllocate, "key", "ex:a:d:e-first", 1000}};
  ASSERT_TRUE(store->Apply(calls).at(0).ok());
  Execute("PRAGMA max_page_count = 1");
  for (int i = 0; i < 20; ++i) {
    calls.push_back({TokenCall::Kind::kAllocate, "key",
                     absl::StrCat("ex:a:d:e-", i, std::string(900, 'x')),
                     1000});
  }
  EXPECT_THAT(
      store->Apply(calls),
      testing::Each(FailsWith(absl::StatusCode::kUnavailable, "disk is full")));
  EXPECT_EQ(store->Apply({{.key = "key"}}).at(0).value().held, 1);
  Execute("PRAGMA max_page_count = 100000");
  EXPECT_EQ(store->Apply(calls).back().value().held, 21);
}

}  // namespace

}  // namespace berth
