#include "quota/pools/token_pools.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "quota/names.h"

namespace berth {
namespace {

constexpr absl::Duration kWaitingFor = absl::Seconds(60);

absl::Status CheckPoolRequest(const PoolRequest& request) {
  absl::Status fault = CheckRequiredName("project", request.project);
  fault.Update(CheckRequiredName("domain", request.domain));
  fault.Update(CheckRequiredName("execution", request.execution));
  fault.Update(CheckRequiredName("token", request.name));
  if (!fault.ok()) return fault;
  if (absl::StrContains(request.project, ':') ||
      absl::StrContains(request.domain, ':')) {
    return absl::InvalidArgumentError(
        "project and domain may not contain \":\"");
  }
  if (request.project_cap.value_or(0) < 0 ||
      request.domain_cap.value_or(0) < 0) {
    return absl::InvalidArgumentError(
        "projectCap and domainCap may not be negative; leave one out for no "
        "limit");
  }
  if (request.ttl.has_value() && *request.ttl <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError(
        "ttl must be positive; leave it out to hold the token until it is "
        "released");
  }
  return absl::OkStatus();
}

std::optional<int64_t> SmallerCap(std::optional<int64_t> a,
                                  std::optional<int64_t> b) {
  if (a.has_value() && b.has_value()) return std::min(*a, *b);
  return a.has_value() ? a : b;
}

absl::Status UnknownPool(const std::string& name) {
  return absl::NotFoundError(absl::StrCat("there is no pool ", Quoted(name),
                                          " in the server's settings"));
}

TokenCall CallFor(TokenCall::Kind kind, const PoolSettings& pool,
                  const PoolRequest& request) {
  TokenCall call{
      .kind = kind,
      .key = pool.key,
      .token = request.Token(),
      .quota = pool.quota,
      .project_cap = SmallerCap(request.project_cap, pool.project_cap),
      .domain_cap = SmallerCap(request.domain_cap, pool.domain_cap)};
  // An ask's first token is granted only if there is room for its others.
  const int64_t others = std::max<int64_t>(request.wanted - 1, 0);
  call.quota -= others;
  for (std::optional<int64_t>* cap : {&call.project_cap, &call.domain_cap}) {
    if (cap->has_value()) **cap -= others;
  }
  call.turn = request.wanted;
  if (request.ttl.has_value())
    call.ttl = absl::Ceil(*request.ttl, absl::Milliseconds(1));
  return call;
}

}  // namespace

std::string PoolRequest::Token() const {
  return absl::StrCat("ex:", project, ":", domain, ":", execution, "-", name);
}

TokenPools::TokenPools(const std::vector<PoolSettings>& pools,
                       SharedStore& store, Executor& worker, Watchdog& watchdog)
    : store_(store),
      worker_(worker),
      batcher_(worker, watchdog,
               [this](const auto& calls) { return Run(calls); }),
      health_("token pools", store, worker,
              [this](const absl::Status& fault) { batcher_.Refuse(fault); }) {
  Reload(pools).IgnoreError();
}

absl::Status TokenPools::Reload(const std::vector<PoolSettings>& pools) {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, pool] : pools_) {
    const auto same = std::ranges::find(pools, name, &PoolSettings::name);
    if (same == pools.end() || same->key != pool.status.settings.key) {
      return absl::FailedPreconditionError(
          absl::StrCat("pool ", Quoted(name),
                       " is missing or has another redisKey, and its tokens "
                       "may be held; that takes a restart"));
    }
  }
  for (const PoolSettings& pool : pools) {
    pools_[pool.name].status.settings = pool;
    names_by_key_[pool.key] = pool.name;
  }
  return absl::OkStatus();
}

std::optional<PoolSettings> TokenPools::SettingsOf(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto pool = pools_.find(name);
  return pool == pools_.end() ? std::nullopt
                              : std::optional(pool->second.status.settings);
}

void TokenPools::Allocate(const PoolRequest& request, Done<TokenResult> done) {
  Submit(TokenCall::Kind::kAllocate, request, std::move(done));
}

void TokenPools::Keep(const PoolRequest& request, Done<TokenResult> done) {
  Submit(TokenCall::Kind::kKeep, request, std::move(done));
}

void TokenPools::Release(const PoolRequest& request, Done<TokenResult> done) {
  Submit(TokenCall::Kind::kRelease, request, std::move(done));
}

void TokenPools::Lease(const PoolRequest& request, Done<TokenResult> done) {
  Submit(TokenCall::Kind::kLease, request, std::move(done));
}

void TokenPools::ListTokens(const std::string& pool, Done<TokenResult> done) {
  Submit(TokenCall::Kind::kList, {.pool = pool}, std::move(done));
}

void TokenPools::Submit(TokenCall::Kind kind, const PoolRequest& request,
                        Done<TokenResult> done) {
  const std::optional<PoolSettings> pool = SettingsOf(request.pool);
  if (!pool.has_value()) return done(UnknownPool(request.pool));
  if (kind != TokenCall::Kind::kList && !request.of_ask) {
    if (absl::Status fault = CheckPoolRequest(request); !fault.ok())
      return done(fault);
  }
  batcher_.Submit(CallFor(kind, *pool, request), std::move(done));
}

void TokenPools::Sweep(Done<std::vector<PoolStatus>> done) {
  const std::vector<PoolStatus> pools = Statuses();
  if (pools.empty()) return done(pools);
  struct Tally {
    std::mutex mutex;
    size_t unanswered = 0;
    absl::Status fault;
    Done<std::vector<PoolStatus>> done;
  };
  const auto tally = std::make_shared<Tally>();
  tally->done = std::move(done);
  tally->unanswered = pools.size();
  for (const PoolStatus& pool : pools) {
    batcher_.Submit({.key = pool.settings.key},
                    [this, tally](const absl::StatusOr<TokenResult>& result) {
                      const std::lock_guard lock(tally->mutex);
                      tally->fault.Update(result.status());
                      if (--tally->unanswered > 0) return;
                      if (!tally->fault.ok()) return tally->done(tally->fault);
                      tally->done(Statuses());
                    });
  }
}

std::vector<PoolStatus> TokenPools::Statuses() {
  const absl::Time since = worker_.Now() - kWaitingFor;
  std::vector<PoolStatus> statuses;
  const std::lock_guard lock(mutex_);
  for (auto& [name, pool] : pools_) {
    absl::erase_if(pool.refused,
                   [&](const auto& entry) { return entry.second <= since; });
    pool.status.waiting = std::ssize(pool.refused);
    statuses.push_back(pool.status);
  }
  return statuses;
}

void TokenPools::SetListener(TokenBroker::FreedListener listener) {
  const std::lock_guard lock(listener_mutex_);
  listener_ = std::move(listener);
}

std::vector<absl::StatusOr<TokenResult>> TokenPools::Run(
    const std::vector<TokenCall>& calls) {
  std::vector<absl::StatusOr<TokenResult>> results = store_.Apply(calls);
  const absl::Time now = worker_.Now();
  absl::Status fault;
  absl::btree_map<std::string, int64_t> freed;
  for (size_t i = 0; i < calls.size(); ++i) {
    fault.Update(results[i].status());
    if (!results[i].ok()) continue;
    const std::string pool = Record(calls[i], *results[i], now, freed);
    if (results[i]->restored) {
      spdlog::warn(
          "token pools: the store had lost pool {}; it holds {} tokens now "
          "that this server has restored its own",
          Quoted(pool), results[i]->held);
    }
  }
  health_.Note(fault);
  const std::lock_guard lock(listener_mutex_);
  if (listener_) {
    for (const auto& [pool, count] : freed) listener_(pool, count);
  }
  return results;
}

std::string TokenPools::Record(const TokenCall& call, const TokenResult& result,
                               absl::Time now,
                               absl::btree_map<std::string, int64_t>& freed) {
  const size_t hash = absl::Hash<std::string>()(call.token);
  const std::lock_guard lock(mutex_);
  Pool& pool = pools_.at(names_by_key_.at(call.key));
  // If the pool holds fewer than this call explains, another server has freed
  // some.
  if (const int64_t count = std::max(result.expired + result.released,
                                     pool.status.held - result.held);
      count > 0)
    freed[pool.status.settings.name] += count;
  pool.status.held = result.held;
  pool.status.expired += result.expired;
  if (result.limit == TokenLimit::kNone) {
    pool.refused.erase(hash);
  } else {
    pool.refused[hash] = now;
  }
  return pool.status.settings.name;
}

}  // namespace berth
