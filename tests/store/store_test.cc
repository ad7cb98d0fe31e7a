#include <SQLiteCpp/SQLiteCpp.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "cli/demo/local_server.h"
#include "store/config_revisions.h"
#include "store/data_directory.h"
#include "store/database.h"
#include "store/token_file.h"

namespace berth {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr fs::perms kOwnerOnly = fs::perms::owner_read | fs::perms::owner_write;
constexpr char kFirst[] = "CREATE TABLE t (a); INSERT INTO t VALUES (1)";
constexpr char kSecond[] = "INSERT INTO t VALUES (10)";

class StoreTest : public testing::Test {
 protected:
  absl::Status Open(const std::vector<const char*>& migrations) const {
    return Database::Open(file_, migrations).status();
  }
  int Sum() const {
    return SQLite::Database(file_.string())
        .execAndGet("SELECT sum(a) FROM t")
        .getInt();
  }
  std::string Contents() const {
    std::ostringstream bytes;
    bytes << std::ifstream(file_).rdbuf();
    return bytes.str();
  }

  const std::unique_ptr<TemporaryDirectory> directory_ =
      TemporaryDirectory::Make().value();
  const fs::path file_ = directory_->path() / "file";
};

TEST_F(StoreTest, EachMigrationRunsOnce) {
  ASSERT_EQ(Open({kFirst}), absl::OkStatus());
  ASSERT_EQ(Open({kFirst, kSecond}), absl::OkStatus());
  ASSERT_EQ(Open({kFirst, kSecond}), absl::OkStatus());
  EXPECT_EQ(Sum(), 1 + 10);
  EXPECT_EQ(fs::status(file_).permissions(), kOwnerOnly);
}

TEST_F(StoreTest, FailedMigrationUndoesThoseOfTheSameStart) {
  ASSERT_EQ(Open({kFirst}), absl::OkStatus());
  EXPECT_FALSE(Open({kFirst, kSecond, "not SQL"}).ok());
  EXPECT_EQ(Open({kFirst}), absl::OkStatus());
  EXPECT_EQ(Sum(), 1);
}

TEST_F(StoreTest, NewerSchemaIsRefusedAndLeftAsItIs) {
  ASSERT_EQ(Open({kFirst, kSecond}), absl::OkStatus());
  const std::string before = Contents();
  EXPECT_THAT(Open({kFirst}).ToString(), HasSubstr("schema version 2"));
  EXPECT_EQ(Contents(), before);
}

TEST_F(StoreTest, ForeignOrDamagedFileIsRefused) {
  SQLite::Database(file_.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(kFirst);
  EXPECT_THAT(Open({kFirst}).ToString(), HasSubstr("not one of Berth's"));
  std::ofstream(file_) << std::string(4096, 'x');
  EXPECT_TRUE(absl::IsDataLoss(Open({kFirst})));
}

TEST_F(StoreTest, FailedTransactionIsUndone) {
  const auto database = Database::Open(file_, {kFirst}).value();
  EXPECT_TRUE(
      absl::IsUnavailable(database->Transact([](SQLite::Database& sqlite) {
        sqlite.exec(kSecond);
        sqlite.exec("not SQL");
      })));
  EXPECT_EQ(Sum(), 1);
}

TEST_F(StoreTest, WalFitsItsFileAcrossCheckpointsAndNoEarlierCopy) {
  const auto database = Database::Open(file_, {kFirst}).value();
  // What a crash would leave, with `bytes` in place of the database.
  const auto open_beside_wal = [&](const std::string& bytes) {
    const std::string copy = directory_->path() / "copy";
    std::ofstream(copy) << bytes;
    for (const char* suffix : {"-wal", "-stamp"}) {
      fs::copy_file(file_.string() + suffix, copy + suffix,
                    fs::copy_options::overwrite_existing);
    }
    return Database::Open(copy, {kFirst}).status();
  };
  for (int checkpoint = 0; checkpoint < 2; ++checkpoint) {
    const std::string earlier = Contents();
    for (const char* sql :
         {"INSERT INTO t VALUES (zeroblob(4200000))", kSecond}) {
      ASSERT_TRUE(
          database
              ->Transact([&](SQLite::Database& sqlite) { sqlite.exec(sql); })
              .ok());
      EXPECT_EQ(open_beside_wal(Contents()), absl::OkStatus());
    }
    EXPECT_THAT(open_beside_wal(earlier).ToString(),
                HasSubstr("is not the file"));
  }
}

TEST_F(StoreTest, RevisionsComeBackAsStored) {
  const absl::Time time = absl::FromUnixMillis(1234);
  const std::vector<Revision> revisions = {
      {.number = 1,
       .time = time,
       .source = kSourceApply,
       .rm = "east",
       .file_name = "a.yaml",
       .checksum = "AB"},
      {.number = 2, .time = time, .source = kSourceSighup},
      {.number = 3, .time = time, .source = kSourceRollback, .restores = 0}};
  const std::string bytes("\xff\xfe\0a", 4);
  auto database = Database::Open(file_).value();
  for (const Revision& revision : revisions) {
    ASSERT_EQ(
        AppendRevision(*database, revision, revision.number == 1 ? bytes : ""),
        absl::OkStatus());
  }
  EXPECT_FALSE(AppendRevision(*database, revisions[0], "again").ok());
  database.reset();

  database = Database::Open(file_).value();
  EXPECT_EQ(LoadRevisions(*database).value(), revisions);
  EXPECT_EQ(LoadRevisionText(*database, 1).value(), bytes);
  EXPECT_EQ(LoadRevisionText(*database, 2).value(), "");
  EXPECT_TRUE(absl::IsNotFound(LoadRevisionText(*database, 3).status()));
}

TEST_F(StoreTest, GapInTheRevisionsIsDataLoss) {
  const auto database = Database::Open(file_).value();
  ASSERT_EQ(
      AppendRevision(*database, {.number = 2, .source = kSourceApply}, ""),
      absl::OkStatus());
  EXPECT_TRUE(absl::IsDataLoss(LoadRevisions(*database).status()));
}

TEST_F(StoreTest, DataDirectoryIsPrivateAndHasOneHolderAtATime) {
  const fs::path path = file_ / "state/berth";
  auto first = DataDirectory::Lock(path).value();
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  EXPECT_THAT(DataDirectory::Lock(path).status().ToString(),
              HasSubstr("in use"));
  first.reset();
  EXPECT_EQ(DataDirectory::Lock(path).status(), absl::OkStatus());
}

TEST_F(StoreTest, TokenIsRandomPrivateAndKept) {
  const std::string token = EnsureToken(file_).value();
  EXPECT_THAT(token, testing::MatchesRegex("[0-9a-f]{64}"));
  EXPECT_EQ(fs::status(file_).permissions(), kOwnerOnly);
  EXPECT_EQ(EnsureToken(file_).value(), token);
  EXPECT_NE(EnsureToken(directory_->path() / "other").value(), token);
}

TEST_F(StoreTest, OwnTokenIsMadePrivateAndMustBeOneWord) {
  std::ofstream(file_) << " secret\r\n";
  fs::permissions(file_, fs::perms::all);
  EXPECT_EQ(EnsureToken(file_).value(), "secret");
  EXPECT_EQ(fs::status(file_).permissions(), kOwnerOnly);
  for (const char* text : {"", "\n", "two words"}) {
    std::ofstream(file_) << text;
    EXPECT_THAT(EnsureToken(file_).status().ToString(), HasSubstr("one word"));
  }
}

}  // namespace
}  // namespace berth
