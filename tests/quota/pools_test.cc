#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "quota/pools/token_pools.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::Pair;

constexpr TokenLimit kGranted = TokenLimit::kNone;

class PoolsTest : public StoreSuite {
 protected:
  void Open(PoolSettings pool) {
    pool.name = "p";
    pool.key = "key";
    pools_.emplace(std::vector{pool, {"other", "other-key", 1}}, *store_,
                   clock_.NewExecutor(), watchdog_);
  }
  static PoolRequest Token(const std::string& name,
                           const std::string& project = "a",
                           const std::string& domain = "d") {
    return {.pool = "p",
            .project = project,
            .domain = domain,
            .execution = "e",
            .name = name};
  }
  absl::StatusOr<TokenResult> Try(const PoolRequest& request) {
    return clock_.Await<TokenResult>(
        [&](const auto& done) { pools_->Allocate(request, done); });
  }
  TokenLimit Allocate(const PoolRequest& request) {
    return Try(request).value().limit;
  }
  TokenLimit Lease(const std::string& name, int seconds) {
    PoolRequest request = Token(name);
    request.ttl = absl::Seconds(seconds);
    return Allocate(request);
  }
  void Hold(int count, const std::string& project = "a") {
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(Allocate(Token(absl::StrCat("held", i), project)), kGranted);
  }
  absl::StatusOr<TokenResult> Release(const PoolRequest& request) {
    return clock_.Await<TokenResult>(
        [&](const auto& done) { pools_->Release(request, done); });
  }
  TokenResult List() {
    return clock_
        .Await<TokenResult>(
            [&](const auto& done) { pools_->ListTokens("p", done); })
        .value();
  }
  PoolStatus Status() { return pools_->Statuses().back(); }

  // Redis's clock cannot be moved, so its leases are moved back instead.
  void Pass(int seconds) {
    clock_.Advance(absl::Seconds(seconds));
    if (redis_ == nullptr) return;
    for (const RedisReply& token :
         redis_->Call({"ZRANGE", "berth:leases:key", "0", "-1"}).items) {
      redis_->Call({"ZINCRBY", "berth:leases:key",
                    absl::StrCat(-1000 * seconds), token.text});
    }
  }

  std::optional<TokenPools> pools_;
};

TEST_P(PoolsTest, LastTokenIsGrantedAndTheNextExhausted) {
  Open({.quota = 4});
  Hold(3);
  EXPECT_EQ(Allocate(Token("x")), kGranted);
  EXPECT_EQ(Allocate(Token("y")), TokenLimit::kPool);
}

TEST_P(PoolsTest, HeldTokenIsGrantedAgainInAFullPool) {
  Open({.quota = 4});
  Hold(4);
  EXPECT_EQ(Allocate(Token("held0")), kGranted);
  EXPECT_EQ(List().held, 4);
}

TEST_P(PoolsTest, ProjectCapStopsOnlyThatProject) {
  Open({.quota = 3, .project_cap = 1});
  Hold(1);
  EXPECT_EQ(Allocate(Token("x", "a")), TokenLimit::kProject);
  EXPECT_EQ(Allocate(Token("x", "b")), kGranted);
}

TEST_P(PoolsTest, ScopesAreExactAndNotPatterns) {
  Open({.quota = 9, .project_cap = 2});
  Hold(2, "ab");
  for (const char* project : {"a", "a*", "a%", "a."})
    EXPECT_EQ(Allocate(Token("x", project)), kGranted) << project;
}

TEST_P(PoolsTest, CapOfZeroRefusesInAnEmptyPool) {
  Open({.quota = 1, .project_cap = 0});
  EXPECT_EQ(Allocate(Token("x")), TokenLimit::kProject);
}

TEST_P(PoolsTest, LeaseFreesItsTokenWhenItExpires) {
  Open({.quota = 1});
  ASSERT_EQ(Lease("x", 30), kGranted);
  Pass(29);
  EXPECT_EQ(Allocate(Token("y")), TokenLimit::kPool);
  Pass(2);
  EXPECT_EQ(Allocate(Token("y")), kGranted);
  EXPECT_EQ(Status().expired, 1);
}

TEST_P(PoolsTest, KeptTokenGoesAboveTheQuota) {
  Open({.quota = 2});
  Hold(2);
  EXPECT_EQ(clock_
                .Await<TokenResult>([&](const auto& done) {
                  pools_->Keep(Token("replayed"), done);
                })
                ->held,
            3);
  EXPECT_EQ(Release(Token("held0"))->held, 2);
  EXPECT_EQ(Allocate(Token("x")), TokenLimit::kPool);
  EXPECT_EQ(Release(Token("held1"))->held, 1);
  EXPECT_EQ(Allocate(Token("x")), kGranted);
}

TEST_P(PoolsTest, DomainCapCountsWithinOneProject) {
  Open({.quota = 9, .domain_cap = 1});
  EXPECT_EQ(Allocate(Token("x", "a", "dev2")), kGranted);
  EXPECT_EQ(Allocate(Token("x", "a", "dev")), kGranted);
  EXPECT_EQ(Allocate(Token("y", "a", "dev")), TokenLimit::kDomain);
  EXPECT_EQ(Allocate(Token("y", "b", "dev")), kGranted);
}

TEST_P(PoolsTest, SmallerOfTheCallsAndThePoolsCapApplies) {
  Open({.quota = 9, .project_cap = 2});
  Hold(1);
  PoolRequest request = Token("x");
  request.project_cap = 1;
  EXPECT_EQ(Allocate(request), TokenLimit::kProject);
  request.project_cap = 5;
  EXPECT_EQ(Allocate(request), kGranted);
  request.name = "y";
  EXPECT_EQ(Allocate(request), TokenLimit::kProject);
}

TEST_P(PoolsTest, OnlyATtlRestartsALease) {
  Open({.quota = 1});
  ASSERT_EQ(Lease("x", 30), kGranted);
  Pass(20);
  ASSERT_EQ(Lease("x", 30), kGranted);
  Pass(20);
  ASSERT_EQ(Allocate(Token("x")), kGranted);
  const TokenResult listed = List();
  EXPECT_EQ(listed.tokens.at(0).token, "ex:a:d:e-x");
  EXPECT_TRUE(listed.tokens.at(0).expires.has_value());
  Pass(11);
  EXPECT_EQ(List().held, 0);
}

TEST_P(PoolsTest, ReleaseSucceedsWhetherHeldOrNotAndEndsTheLease) {
  Open({.quota = 1});
  ASSERT_EQ(Lease("x", 30), kGranted);
  EXPECT_EQ(Release(Token("x"))->released, 1);
  EXPECT_EQ(Release(Token("x"))->released, 0);
  ASSERT_EQ(Allocate(Token("x")), kGranted);
  Pass(60);
  EXPECT_EQ(List().held, 1);
}

TEST_P(PoolsTest, BadRequestChangesNothing) {
  Open({.quota = 1});
  EXPECT_THAT(Try(Token("")),
              FailsWith(StatusCode::kInvalidArgument, "token is required"));
  EXPECT_THAT(Try(Token("x", "a:b")),
              FailsWith(StatusCode::kInvalidArgument, "\":\""));
  EXPECT_THAT(Try(Token(std::string(40'000, 'x'))),
              FailsWith(StatusCode::kInvalidArgument, "32 KiB"));
  PoolRequest request = Token("x");
  request.domain_cap = -1;
  EXPECT_THAT(Try(request),
              FailsWith(StatusCode::kInvalidArgument, "negative"));
  request.pool = "absent";
  EXPECT_THAT(Release(request),
              FailsWith(StatusCode::kNotFound, "no pool \"absent\""));
  EXPECT_EQ(List().held, 0);
}

TEST_P(PoolsTest, WaitingCountsDistinctRefusedTokensForAMinute) {
  Open({.quota = 1});
  Hold(1);
  for (const char* name : {"x", "x", "y", "z"})
    ASSERT_NE(Allocate(Token(name)), kGranted);
  EXPECT_EQ(Status().waiting, 3);
  ASSERT_TRUE(Release(Token("z")).ok());
  ASSERT_TRUE(Release(Token("held0")).ok());
  ASSERT_EQ(Allocate(Token("y")), kGranted);
  EXPECT_EQ(Status().waiting, 1);
  Pass(60);
  EXPECT_EQ(Status().waiting, 0);
}

TEST_P(PoolsTest, ListenerHearsOfReleasesAndExpiries) {
  Open({.quota = 3});
  std::vector<std::pair<std::string, int64_t>> freed;
  pools_->SetListener([&](const std::string& pool, int64_t count) {
    freed.emplace_back(pool, count);
  });
  ASSERT_EQ(Lease("x", 30), kGranted);
  Hold(1);
  ASSERT_TRUE(Release(Token("never held")).ok());
  Pass(31);
  ASSERT_TRUE(Release(Token("held0")).ok());
  EXPECT_THAT(freed, ElementsAre(Pair("p", 2)));
}

TEST_P(PoolsTest, RandomBatchesAgreeWithAPlainList) {
  std::mt19937 random(7);
  const auto pick = [&](int count) {
    return static_cast<int>(random() % count);
  };
  std::map<std::string, std::vector<std::string>> model;
  for (int batch = 0; batch < 60; ++batch) {
    std::vector<TokenCall> calls;
    std::vector<std::pair<TokenLimit, int64_t>> expected;
    for (int i = pick(40); i >= 0; --i) {
      const std::string project =
          absl::StrCat("ex:", std::string(1 + pick(3), 'p'), ":");
      const std::string domain =
          absl::StrCat(project, std::string(1 + pick(2), 'd'), ":");
      const TokenCall& call = calls.emplace_back(
          TokenCall{.kind = pick(3) == 0 ? TokenCall::Kind::kRelease
                                         : TokenCall::Kind::kAllocate,
                    .key = absl::StrCat("pool", pick(2)),
                    .token = absl::StrCat(domain, "e:-", pick(4)),
                    .quota = 12,
                    .project_cap = pick(8),
                    .domain_cap = pick(5)});
      std::vector<std::string>& held = model[call.key];
      const auto under = [&](const std::string& scope) {
        return std::ranges::count_if(held, [&](const std::string& token) {
          return token.starts_with(scope);
        });
      };
      TokenLimit limit = kGranted;
      if (call.kind == TokenCall::Kind::kRelease) {
        std::erase(held, call.token);
      } else if (under(call.token) == 0) {
        limit = under("") >= call.quota              ? TokenLimit::kPool
                : under(project) >= call.project_cap ? TokenLimit::kProject
                : under(domain) >= call.domain_cap   ? TokenLimit::kDomain
                                                     : kGranted;
        if (limit == kGranted) held.push_back(call.token);
      }
      expected.emplace_back(limit, held.size());
    }
    std::vector<std::pair<TokenLimit, int64_t>> actual;
    for (const auto& result : store_->Apply(calls))
      actual.emplace_back(result.value().limit, result->held);
    ASSERT_EQ(actual, expected) << "batch " << batch;
  }
}

BERTH_ON_BOTH_STORES(PoolsTest);

}  // namespace

}  // namespace berth
