// A shim reuses a few names as fast as it can, so that its requests cross the
// server's notices in every way. A new server must have the books that the old
// one had.

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "tests/shims/session_fixture.h"

namespace berth {
namespace {

// Counts answers. Its predicate refuses a third of the pairs of key and node.
class Fickle final : public ResourceManagerCallback {
 public:
  explicit Fickle(bool predicates) : predicates_(predicates) {}

  CallbackOffers offers() const override { return {.predicates = predicates_}; }
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override {
    return args.nodeid() == "home" ||
                   (args.allocationkey().back() + args.nodeid().back()) % 3 != 0
               ? absl::OkStatus()
               : absl::FailedPreconditionError("no");
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const auto& one : response.new_()) heard_[NameOf(one)] = one.nodeid();
    for (const auto& one : response.released()) heard_.erase(NameOf(one));
  }
  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    answers += response.accepted_size() + response.rejected_size();
  }
  void UpdateNode(const si::v1::NodeResponse& response) override {
    answers += response.accepted_size() + response.rejected_size();
  }

  // Where it last heard the allocation to be.
  std::string NodeOf(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return heard_[name];
  }

  std::atomic<int> answers = 0;

 private:
  template <typename Entry>
  static std::string NameOf(const Entry& entry) {
    return absl::StrCat(entry.applicationid(), "/", entry.allocationkey(),
                        entry.uuid());
  }

  const bool predicates_;
  std::mutex mutex_;
  std::map<std::string, std::string> heard_;
};

class DivergenceTest : public SessionTest,
                       public testing::WithParamInterface<bool> {
 protected:
  // Every other ask fits at once, so that what is placed does not depend on
  // order.
  static constexpr int kNodeCores = 9'000;
  static constexpr int kOversize = 10'000;

  int Below(int limit) { return static_cast<int>(random_() % limit); }

  void ChangeNode() {
    const std::string id = absl::StrCat("n", Below(3));
    const std::array actions = {"CREATE",       "CREATE",
                                "CREATE_DRAIN", "UPDATE",
                                "DRAIN_NODE",   "DRAIN_TO_SCHEDULABLE",
                                "DECOMISSION"};
    const std::string action = actions[Below(actions.size())];
    const bool creates = action.starts_with("CREATE");
    const bool bad = action == "UPDATE" && Below(3) == 0;
    shim_.SendNodes(NewNode(id, bad ? -1 : kNodeCores + Below(9), action));
    due_ +=
        creates || (action != "DECOMISSION" && (bad || !nodes_.contains(id)));
    if (creates) nodes_.insert(id);
    if (action == "DECOMISSION") nodes_.erase(id);
  }

  void ChangeApplication(const std::string& id) {
    if (Below(3) == 0) {
      applications_.erase(id);
      return shim_.SendApplications("remove { applicationID: '" + id + "' }");
    }
    ++due_;
    applications_.insert(id);
    shim_.SendApplications(NewApp(id));
  }

  void ChangeWork(const std::string& app) {
    const std::string key = absl::StrCat("k", Below(5));
    const std::string counted = absl::StrFormat(
        "applicationID: '%s' allocationKey: 'c%d'", app, Below(2));
    const std::string node = absl::StrCat("n", Below(3));
    switch (Below(12)) {
      case 0:
        // Any other replay would wait for 2 s.
        if (!applications_.contains(app) || !nodes_.contains(node)) return;
        return shim_.SendAllocations(Replay(app, key, 1 + Below(3), node));
      case 1:
        return shim_.SendAllocations(Ask(app, key, -1));
      case 2:
        return shim_.SendAllocations(Release(app, Below(4) == 0 ? "" : key));
      case 3:
        return shim_.SendAllocations(Release(app, key) + Ask(app, "k0", 1));
      case 4:
        return shim_.SendAllocations(
            absl::StrCat("asks { ", counted, " maxAllocations: ", Below(3),
                         " resourceAsk ", Cores(1), "}"));
      case 5:
        return shim_.SendAllocations(absl::StrCat(
            "releases { ",
            Below(2) == 0 ? "allocationsToRelease" : "allocationAsksToRelease",
            " { ", counted, " } }"));
      case 6:
        EXPECT_EQ(client_.TakeBack(MakeRequest<si::v1::AllocationRequest>(
                      "rm", Release(app, Below(4) == 0 ? "" : key))),
                  absl::OkStatus());
        return;
      case 7:
        return shim_.SendAllocations(Ask(app, "oversize", kOversize));
      default:
        return shim_.SendAllocations(Ask(app, key, 1 + Below(3)));
    }
  }

  // Returns once the shim has heard all that follows from its requests so far.
  void RoundTrip() {
    shim_.SendNodes(NewNode("probe", 0) + NewNode("probe", 0, "DECOMISSION"));
    ++due_;
    Eventually("an answer to each", [&] { return fickle_->answers >= due_; });
  }

  Books BooksAtRest() {
    Books books;
    Eventually("rest", [&] {
      RoundTrip();
      Books now = CurrentBooks();
      // The placements of a counted ask share a name here.
      std::erase_if(now.allocations, [](const auto& entry) {
        return entry.first.find("/c") != std::string::npos;
      });
      const int64_t pending =
          Books(now).queues["root"].amounts["pendingResource.vcore"];
      return std::exchange(books, now) == now &&
             pending % (int64_t{kOversize} * 1000) == 0;
    });
    return books;
  }

  std::mt19937 random_{Seed()};
  std::shared_ptr<Fickle> fickle_ = std::make_shared<Fickle>(GetParam());
  SessionClient client_{Options()};
  TestShim shim_{client_};
  std::set<std::string> nodes_;
  std::set<std::string> applications_;
  // Answers about nodes and applications.
  int due_ = 0;
};

TEST_P(DivergenceTest, RestoreGivesTheBooksThatTheServerHad) {
  Start();
  auto request = MakeRequest<si::v1::RegisterResourceManagerRequest>("rm", "");
  request.set_config(kTwoQueues);
  ASSERT_EQ(client_.RegisterResourceManager(request, fickle_),
            absl::OkStatus());
  shim_.SendNodes(NewNode("home", kNodeCores));
  ++due_;

  for (int round = 0; round < 25 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const int killed_at = Below(2) == 0 ? Below(200) : -1;
    for (int step = 0; step < 200; ++step) {
      const std::string app = absl::StrCat("app", Below(2));
      const int lot = Below(20);
      if (lot < 3) ChangeNode();
      if (lot == 3) ChangeApplication(app);
      if (lot > 3) ChangeWork(app);
      if (Below(10) == 0) absl::SleepFor(absl::Microseconds(Below(500)));
      if (step == killed_at) Start();
    }
    Books before = BooksAtRest();
    Start();
    EXPECT_EQ(FindDifference(before, BooksAtRest()), std::nullopt);
    EXPECT_EQ(fickle_->answers, due_);
    for (auto& [name, entry] : before.allocations)
      EXPECT_EQ(fickle_->NodeOf(name), entry.facts["nodeId"]) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Predicates, DivergenceTest, testing::Bool(),
                         testing::PrintToStringParamName());

}  // namespace

}  // namespace berth
