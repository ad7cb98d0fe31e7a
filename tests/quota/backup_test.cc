// `berth backup` and `berth restore`, and backups that are copied back by hand.
#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "tests/quota/served.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class BackupTest : public ServedTest {
 protected:
  void Put(const WorkloadClient& client, const std::string& job) {
    ASSERT_EQ(client.PutJob(job, 1).status, 200);
  }
  void Crash() { server_ = {}; }
  // Those that a new server has.
  std::vector<std::string> Jobs() {
    ServeWith("");
    std::vector<std::string> ids;
    for (const JsonView job : Get("/berth/v1/jobs").List())
      ids.push_back(job["id"].Text());
    return ids;
  }
  Outcome Run(const std::string& command, const std::string& file) {
    return Berth({command, Path(file), "--data-dir", Path("data")});
  }
  std::string Bytes(const std::string& name) {
    return (std::ostringstream() << std::ifstream(Path(name)).rdbuf()).str();
  }
};

TEST_F(BackupTest, BackupOfARunningServerIsRestoredAfterACrash) {
  const WorkloadClient client = ServeWith("");
  Put(client, "before");
  const std::string file = "a b?#%41.db";
  ASSERT_THAT(Run("backup", file), Prints(0, HasSubstr("Backed up")));
  EXPECT_EQ(std::filesystem::status(Path(file)).permissions(),
            std::filesystem::perms(0600));
  Put(client, "after");
  EXPECT_THAT(Run("backup", file), Complains(1, HasSubstr("exists already")));
  EXPECT_THAT(Run("restore", file), Complains(1, HasSubstr("in use")));
  Crash();
  const Outcome restored = Run("restore", file);
  ASSERT_THAT(restored, Prints(0, HasSubstr("is kept in")));
  EXPECT_THAT(Jobs(), ElementsAre("before"));

  // What was replaced can be restored in turn, with what its -wal held.
  Crash();
  const size_t kept = restored.out.find("replaced-");
  ASSERT_EQ(
      Run("restore", "data/" + restored.out.substr(kept, 15) + "/berth.db")
          .status,
      0);
  EXPECT_THAT(Jobs(), ElementsAre("before", "after"));
}

TEST_F(BackupTest, BadBackupChangesNothing) {
  EXPECT_THAT(Run("backup", "good"), Complains(1, HasSubstr("No such file")));
  Put(ServeWith(""), "kept");
  Crash();
  ASSERT_EQ(Run("backup", "good").status, 0);
  const std::string good = Bytes("good");
  std::string newer = good;
  newer[63] = 99;
  for (const auto& [bytes, message] :
       {std::pair(good.substr(0, good.size() / 2), "is damaged"),
        {std::string(4096, 'x'), "is damaged"},
        {"", "is empty"},
        {newer, "schema version 99"}}) {
    WriteFile("bad", bytes);
    EXPECT_THAT(Run("restore", "bad"), Complains(1, HasSubstr(message)));
  }
  EXPECT_THAT(Jobs(), ElementsAre("kept"));
}

class CopiedBackTest : public BackupTest,
                       public testing::WithParamInterface<std::string> {};

TEST_P(CopiedBackTest, AfterACrashIsRefusedAndLeftWhole) {
  Put(ServeWith(""), "before");
  if (GetParam() == "cp") {
    Signal(SIGTERM);
    ASSERT_EQ(AwaitExit(), 0);
    std::filesystem::copy_file(Path("data/berth.db"), Path("backup"));
    ServeWith("");
  } else if (SQLite::Database live(Path("data/berth.db"));
             GetParam() == "vacuum") {
    live.exec("VACUUM INTO '" + Path("backup") + "'");
  } else {
    live.backup(Path("backup").c_str(), SQLite::Database::Save);
  }
  Put({server_, Path("data")}, "after");
  Crash();
  const std::string backup = Bytes("backup");
  WriteFile("data/berth.db", backup);

  EXPECT_THAT([&] { ServeWith(""); },
              testing::ThrowsMessage<std::runtime_error>(
                  HasSubstr("delete " + Path("data/berth.db-wal"))));
  EXPECT_EQ(Run("backup", "mixed").status, 1);
  EXPECT_TRUE(Bytes("data/berth.db") == backup);
  std::filesystem::remove(Path("data/berth.db-wal"));
  EXPECT_THAT(Jobs(), ElementsAre("before"));
}

INSTANTIATE_TEST_SUITE_P(Backups, CopiedBackTest,
                         testing::Values("cp", "vacuum", "backup"),
                         [](const auto& way) { return way.param; });

}  // namespace
}  // namespace berth
