#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <random>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/demo/waiting.h"
#include "tests/shims/session_fixture.h"
#include "tests/shims/steady_load.h"

namespace berth {
namespace {

// The parameter says whether the shim has predicates.
class ChaosTest : public SessionTest, public testing::WithParamInterface<bool> {
 protected:
  static constexpr int kNowhere = -1;

  std::string AddressOf(int instance) const {
    return absl::StrCat(address_, instance);
  }

  void Restart(int instance) {
    const std::string directory = Path(absl::StrCat("instance", instance));
    std::filesystem::create_directory(directory);
    auto server = StartLocalServer(BuiltProgram("berth"), directory,
                                   {.grpc = AddressOf(instance)});
    ASSERT_EQ(server.status(), absl::OkStatus());
    instances_[instance] = *std::move(server);
  }

  // Returns the instance of a session later than the one that was last
  // returned.
  int AwaitSession() {
    const absl::Time deadline = absl::Now() + absl::Minutes(1);
    while (absl::Now() < deadline) {
      const int instance = serving_.exchange(kNowhere);
      if (instance != kNowhere) return instance;
      absl::SleepFor(absl::Microseconds(200));
    }
    throw std::runtime_error("the client did not come back");
  }

  SessionOptions OptionsForBoth() {
    return {.addresses = {AddressOf(0), AddressOf(1)},
            .silence_limit = absl::Milliseconds(2500),
            .max_backoff = absl::Milliseconds(100),
            .on_connection = [this](const std::string& address,
                                    const absl::Status& status) {
              serving_ = status.ok() ? address.back() - '0' : kNowhere;
              if (status.ok()) latest_ = address.back() - '0';
              EXPECT_TRUE(status.ok() || absl::IsUnavailable(status)) << status;
            }};
  }

  // What differs between the books of the server in use and the shim's.
  std::string Difference(SteadyLoad& load) {
    absl::StatusOr<Books> books = ReadBooks(instances_[latest_].http);
    if (!books.ok()) return books.status().ToString();
    std::map<std::string, std::string> running;
    for (auto& [name, entry] : books->allocations)
      running[name] = entry.facts["nodeId"];
    if (running != load.Running()) return testing::PrintToString(running);
    if (books->queues["root"].amounts["pendingResource.vcore"] !=
        SteadyLoad::kOversizeCores * 1000)
      return "the pending asks";
    for (auto& [id, node] : books->nodes) {
      if (node.facts["schedulable"] != "yes") return id + " is drained";
    }
    for (const auto& [id, application] : books->applications) {
      if (id.starts_with("gang")) return id + " is left over";
    }
    return "";
  }

  std::array<LocalServer, 2> instances_;
  std::atomic<int> serving_ = kNowhere;
  std::atomic<int> latest_ = 0;
};

TEST_P(ChaosTest, FiftyKillsAndThreeFreezesGoUnnoticed) {
  Restart(0);
  Restart(1);
  SessionClient client(OptionsForBoth());
  const auto load = std::make_shared<SteadyLoad>(client, GetParam(), Seed());
  ASSERT_EQ(client.RegisterResourceManager(SteadyLoad::Registration(), load),
            absl::OkStatus());
  load->Begin();
  std::atomic<bool> more = true;
  const std::jthread driver([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      load->Step(more);
      absl::SleepFor(absl::Milliseconds(2));
    }
  });

  std::mt19937 random(Seed());
  int instance = AwaitSession();
  for (int round = 1; round <= 53 && !HasFailure(); ++round) {
    // Half of the time, the other one is down until after the kill.
    const int other = 1 - instance;
    const bool freezes = round % 15 == 0;
    const bool both_down = !freezes && random() % 2 == 0;
    if (!both_down && instances_[other].process == nullptr) Restart(other);
    // A quarter fall within the restore, or just after it.
    const uint32_t longest = random() % 4 == 0 ? 4'000 : 600'000;
    absl::SleepFor(absl::Microseconds(random() % longest));
    if (freezes) {
      const pid_t frozen = instances_[instance].process->pid();
      ASSERT_EQ(kill(frozen, SIGSTOP), 0);
      instance = AwaitSession();
      ASSERT_EQ(kill(frozen, SIGCONT), 0);
    } else {
      instances_[instance] = {};
      if (instances_[other].process == nullptr) Restart(other);
      instance = AwaitSession();
    }
  }

  more = false;
  WaitFor("rest", [&]() -> absl::StatusOr<bool> {
    return HasFailure() ||
           (load->Outstanding().empty() && Difference(*load).empty());
  }).IgnoreError();
  EXPECT_THAT(load->Outstanding(), testing::IsEmpty());
  EXPECT_EQ(Difference(*load), "");
  EXPECT_EQ(load->Running().size(), 3);
  const SteadyLoad::Tally tally = load->tally();
  EXPECT_GT(tally.preemptions, 0);
  EXPECT_GT(tally.replacements, 0);
  EXPECT_EQ(tally.refusals > 0, GetParam());
  std::cout << absl::StrFormat(
      "%d placements, %d preemptions, %d replacements, %d refusals\n",
      tally.placements, tally.preemptions, tally.replacements, tally.refusals);
}

INSTANTIATE_TEST_SUITE_P(Predicates, ChaosTest, testing::Bool(),
                         testing::PrintToStringParamName());

}  // namespace

}  // namespace berth
