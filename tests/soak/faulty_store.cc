#include "tests/soak/faulty_store.h"

#include <algorithm>

#include "store/sql.h"
#include "store/sqlite_store.h"

namespace berth::soak {
namespace {

absl::Status Injected() { return absl::UnavailableError("an injected fault"); }

TokenLimit ExpectedLimit(const FaultyStore::Leases& leases,
                         const TokenCall& call) {
  if (call.kind != TokenCall::Kind::kAllocate || leases.contains(call.token))
    return TokenLimit::kNone;
  if (std::ssize(leases) >= call.quota) return TokenLimit::kPool;
  // Tokens read `ex:PROJECT:DOMAIN:NAME`.
  const auto is_full = [&](size_t colon, std::optional<int64_t> cap) {
    const std::string scope = call.token.substr(0, colon + 1);
    return cap.has_value() &&
           std::ranges::count_if(leases, [&](const auto& lease) {
             return lease.first.starts_with(scope);
           }) >= *cap;
  };
  const size_t project = call.token.find(':', 3);
  if (is_full(project, call.project_cap)) return TokenLimit::kProject;
  return is_full(call.token.find(':', project + 1), call.domain_cap)
             ? TokenLimit::kDomain
             : TokenLimit::kNone;
}

// Failures this close together leave no room for a retry between them.
constexpr absl::Duration kBetweenRetries = absl::Seconds(1);

// The store keeps whole milliseconds.
absl::Time AsStored(absl::Time time) {
  if (time == absl::InfiniteFuture()) return time;
  return absl::FromUnixMillis(absl::ToUnixMillis(time));
}

}  // namespace

FaultyStore::FaultyStore(Stage& stage, Database& database)
    : stage_(stage),
      database_(database),
      real_(MakeSqliteStore(database, [&stage] { return stage.now(); })) {}

void FaultyStore::Begin(Trouble trouble, absl::Duration duration) {
  trouble_ = trouble;
  until_ = stage_.now() + duration;
}

void FaultyStore::NoteTroubleUntil(absl::Time time) {
  if (stage_.now() > last_trouble_ + kBetweenRetries) spells_[stage_.now()];
  last_trouble_ = spells_.rbegin()->second = std::max(last_trouble_, time);
}

absl::Time FaultyStore::CalmFrom(absl::Time time) const {
  const auto next = spells_.upper_bound(time + kBetweenRetries);
  return next == spells_.begin() ? time
                                 : std::max(time, std::prev(next)->second);
}

void FaultyStore::SetDiskFull(bool full) {
  const absl::Status status = database_.Transact([full](
                                                     SQLite::Database& sqlite) {
    sqlite.exec(full ? "PRAGMA query_only = ON" : "PRAGMA query_only = OFF");
  });
  Require(status.ok(), status.message());
}

absl::Status FaultyStore::Connect() {
  NoteTroubleUntil(stage_.now());
  return connected() ? absl::OkStatus() : Injected();
}

FaultyStore::Fate FaultyStore::NextFate() {
  if (!troubled() || (trouble_ == Trouble::kEither && stage_.OneIn(2)))
    return Fate::kSucceeds;
  NoteTroubleUntil(stage_.now());
  if (trouble_ == Trouble::kDisconnected) {
    stage_.Count("fault: store disconnected");
    return Fate::kFails;
  }
  if (trouble_ == Trouble::kErrors ||
      (trouble_ == Trouble::kEither && stage_.OneIn(2))) {
    stage_.Count("fault: store error");
    return Fate::kFails;
  }
  stage_.Count("fault: store error after the commit");
  return Fate::kFailsAfterCommit;
}

std::vector<absl::StatusOr<TokenResult>> FaultyStore::Apply(
    absl::Span<const TokenCall> calls) {
  const Fate fate = NextFate();
  std::vector<absl::StatusOr<TokenResult>> results;
  if (fate != Fate::kFails) results = real_->Apply(calls);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].ok()) {
      Follow(calls[i], *results[i]);
    } else {
      NoteTroubleUntil(stage_.now());
    }
  }
  if (fate != Fate::kSucceeds) results.assign(calls.size(), Injected());
  return results;
}

void FaultyStore::Follow(const TokenCall& call, const TokenResult& result) {
  if (stage_.tracing()) {
    stage_.Trace(absl::StrCat("store: call ", static_cast<int>(call.kind), " ",
                              call.key, " ", call.token, ": limit ",
                              static_cast<int>(result.limit)));
  }
  Leases& leases = pools_[call.key];
  if (std::erase_if(leases, [&](const auto& lease) {
        return lease.second <= stage_.now();
      }) > 0)
    stage_.Count("outcome: lease lapsed");
  Require(result.limit == ExpectedLimit(leases, call), "store: the verdict on ",
          call.token, " is wrong");
  if (result.limit != TokenLimit::kNone) {
    stage_.Count("outcome: token refused");
  } else if (call.kind == TokenCall::Kind::kRelease) {
    leases.erase(call.token);
  } else if (call.kind == TokenCall::Kind::kLease) {
    if (leases.contains(call.token))
      leases[call.token] = AsStored(stage_.now() + call.ttl.value());
  } else if (call.kind == TokenCall::Kind::kAllocate ||
             call.kind == TokenCall::Kind::kKeep) {
    const auto [lease, added] =
        leases.emplace(call.token, absl::InfiniteFuture());
    if (call.ttl.has_value())
      lease->second = AsStored(stage_.now() + *call.ttl);
    if (added && std::ssize(leases) > call.quota) {
      stage_.Count("outcome: token kept above the quota");
    } else if (added) {
      stage_.Count("outcome: token granted");
    }
  }
  Require(result.held == std::ssize(leases), "store: it counts ", result.held,
          " tokens in ", call.key, ", not ", leases.size());
}

absl::StatusOr<ClusterRecords> FaultyStore::ReadClusters() {
  if (NextFate() == Fate::kFails) return Injected();
  return real_->ReadClusters();
}

absl::StatusOr<bool> FaultyStore::ChangeClusters(
    absl::Span<const ClusterChange> changes) {
  const Fate fate = NextFate();
  if (fate == Fate::kFails) return Injected();
  absl::StatusOr<bool> changed = real_->ChangeClusters(changes);
  if (changed.value_or(false)) stage_.Count("outcome: usage stored");
  if (fate == Fate::kFailsAfterCommit) return Injected();
  return changed;
}

}  // namespace berth::soak
