// Real servers, whose wall clock is stepped by libfaketime.
#include <cstdlib>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/quota/served.h"

namespace berth {
namespace {

constexpr int kHour = 3600;

class WallClockTest : public ServedTest {
 protected:
  void SetUp() override {
#ifdef __has_feature
#if __has_feature(address_sanitizer)
    GTEST_SKIP() << "libfaketime crashes AddressSanitizer as it starts";
#endif
#endif
  }

  WorkloadClient ServeFaked(const std::string& settings = "") {
    SetClockAhead(0);
    const std::pair<const char*, std::string> variables[] = {
        // The loader fills in $LIB.
        {"LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1"},
        {"FAKETIME_TIMESTAMP_FILE", Path("clock")},
        {"FAKETIME_NO_CACHE", "1"},
        {"FAKETIME_DONT_FAKE_MONOTONIC", "1"},
        {"FAKETIME_FORCE_MONOTONIC_FIX", "0"}};
    for (const auto& [name, value] : variables) setenv(name, value.c_str(), 1);
    WorkloadClient client = ServeWith(settings);
    for (const auto& [name, value] : variables) unsetenv(name);
    EXPECT_THAT(server_.process->ReadOutput(),
                testing::Not(testing::HasSubstr("cannot be preloaded")));
    return client;
  }
  void SetClockAhead(int seconds) {
    std::filesystem::rename(
        WriteFile("next", absl::StrFormat("%+d\n", seconds)), Path("clock"));
  }
  JsonView Application(const std::string& id) {
    return Get("/ws/v1/partition/default/application/" + id);
  }
  static double SecondsAhead(const JsonView& time) {
    return absl::ToDoubleSeconds(absl::FromUnixNanos(time.Number()) -
                                 absl::Now());
  }
};

TEST_F(WallClockTest, TimesThatAreShownFollowEachStep) {
  ServeFaked();
  TestShim& shim = Registered();
  for (const int ahead : {kHour, 0, -kHour}) {
    SetClockAhead(ahead);
    const std::string id = absl::StrCat("app", ahead);
    shim.AddApp(id);
    EXPECT_NEAR(SecondsAhead(Application(id)["submissionTime"]), ahead, 60);
  }
}

TEST_F(WallClockTest, StepForwardFiresNoTimer) {
  const WorkloadClient client = ServeFaked("pools: [{name: p, quota: 1}]");
  ASSERT_EQ(client
                .Call("POST", "/pools/p/allocate",
                      R"({"project": "a", "domain": "d", "execution": "e",
                          "token": "leased", "ttl": "10m"})")
                .status,
            200);
  ASSERT_EQ(
      client.Call("PUT", "/quotas/ns/q", R"({"hard": {"cpu": "1"}})").status,
      200);
  ASSERT_EQ(FieldOf(client.PutJob("first", 1), "state"), "ADMITTED");
  SetClockAhead(kHour);
  EXPECT_EQ(FieldOf(client.Token("allocate", "next"), "status"), "EXHAUSTED");
  EXPECT_EQ(FieldOf(client.PutJob("second", 1), "state"), "QUEUED");
}

TEST_F(WallClockTest, StepBackStallsNoLease) {
  const WorkloadClient client = ServeFaked("pools: [{name: p, quota: 1}]");
  ASSERT_EQ(client
                .Call("POST", "/pools/p/allocate",
                      R"({"project": "a", "domain": "d", "execution": "e",
                          "token": "leased", "ttl": "300ms"})")
                .status,
            200);
  SetClockAhead(-kHour);
  Eventually("the end of the lease", [&] { return client.Held() == 0; });
}

TEST_F(WallClockTest, CreationTimesKeepTheirAgesAfterAStep) {
  for (const int ahead : {kHour, -kHour}) {
    ServeFaked();
    TestShim& shim = Registered();
    shim.AddApp("app");
    SetClockAhead(ahead);
    std::string ask = Ask("app", "task", 1);
    ask.insert(
        ask.find('{') + 1,
        absl::StrFormat(" allocationTags { key: 'creationTime' value: '%d' } ",
                        absl::ToUnixSeconds(absl::Now()) + ahead - 600));
    shim.SendAllocations(ask);
    shim.AddNode("node", 1);
    ASSERT_THAT(shim.Allocations(1),
                testing::ElementsAre("new app/task on node"));
    const JsonView placed = Application("app")["allocations"].List().at(0);
    EXPECT_NEAR(SecondsAhead(placed["requestTime"]), ahead - 600, 60);
    EXPECT_NEAR(placed["allocationDelay"].Real() / 1e9, 600, 60);
  }
}

}  // namespace
}  // namespace berth
