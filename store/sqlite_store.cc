#include "store/sqlite_store.h"

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "store/sql.h"

namespace berth {
namespace {

// The starts that a token shares with those of its project, and of its domain.
std::array<std::string, 2> ScopesOf(const std::string& token) {
  const size_t project = token.find(':', token.find(':') + 1) + 1;
  return {token.substr(0, project),
          token.substr(0, token.find(':', project) + 1)};
}

// The calls of one transaction. It counts a pool or a scope at most once.
class TokenBatch {
 public:
  TokenBatch(SQLite::Database& sqlite, absl::Time now)
      : now_(now),
        expire_(sqlite,
                "DELETE FROM pool_tokens INDEXED BY pool_leases WHERE pool = ? "
                "AND expires_ms <= ?"),
        count_(sqlite, "SELECT count(*) FROM pool_tokens WHERE pool = ?"),
        count_range_(sqlite,
                     "SELECT count(*) FROM pool_tokens WHERE pool = ? AND "
                     "token BETWEEN ? AND ?"),
        put_(sqlite, "REPLACE INTO pool_tokens VALUES (?, ?, ?)"),
        remove_(sqlite, "DELETE FROM pool_tokens WHERE pool = ? AND token = ?"),
        list_(sqlite,
              "SELECT token, expires_ms FROM pool_tokens WHERE pool = ? ORDER "
              "BY token") {}

  TokenResult Apply(const TokenCall& call) {
    TokenResult result;
    const auto [entry, first] = pools_.try_emplace(call.key);
    Counts& pool = entry->second;
    if (first) {
      result.expired = expire_.Run(call.key, now_);
      pool.held = count_.Count(call.key);
    }
    switch (call.kind) {
      case TokenCall::Kind::kAllocate:
      case TokenCall::Kind::kKeep:
        result.limit = Take(call, pool);
        break;
      case TokenCall::Kind::kLease:
        if (IsHeld(call)) put_.Run(call.key, call.token, ExpiryOf(call));
        break;
      case TokenCall::Kind::kRelease:
        result.released = remove_.Run(call.key, call.token);
        pool.Add(call.token, -result.released);
        break;
      case TokenCall::Kind::kList:
        for (list_.With(call.key); list_.Next();) {
          result.tokens.push_back({list_.Text(0), list_.Time(1)});
        }
        break;
      case TokenCall::Kind::kCount:
        break;
    }
    result.held = pool.held;
    return result;
  }

 private:
  struct Counts {
    void Add(const std::string& token, int64_t change) {
      held += change;
      for (const std::string& scope : ScopesOf(token)) {
        const auto counted = scopes.find(scope);
        if (counted != scopes.end()) counted->second += change;
      }
    }

    int64_t held = 0;
    absl::flat_hash_map<std::string, int64_t> scopes;
  };

  bool IsHeld(const TokenCall& call) {
    return count_range_.Count(call.key, call.token, call.token) > 0;
  }

  std::optional<absl::Time> ExpiryOf(const TokenCall& call) const {
    const absl::Duration ttl = call.ttl.value_or(absl::InfiniteDuration());
    if (ttl == absl::InfiniteDuration()) return std::nullopt;
    return now_ + ttl;
  }

  TokenLimit Take(const TokenCall& call, Counts& pool) {
    const bool held = IsHeld(call);
    if (!held && call.kind == TokenCall::Kind::kAllocate) {
      if (pool.held >= call.quota) return TokenLimit::kPool;
      const auto [project, domain] = ScopesOf(call.token);
      if (IsFull(call.key, project, call.project_cap, pool))
        return TokenLimit::kProject;
      if (IsFull(call.key, domain, call.domain_cap, pool))
        return TokenLimit::kDomain;
    }
    if (!held || call.ttl.has_value())
      put_.Run(call.key, call.token, ExpiryOf(call));
    if (!held) pool.Add(call.token, 1);
    return TokenLimit::kNone;
  }

  bool IsFull(const std::string& key, const std::string& scope,
              std::optional<int64_t> cap, Counts& pool) {
    if (!cap.has_value() || pool.held < *cap) return false;
    const auto [count, first] = pool.scopes.try_emplace(scope);
    // No UTF-8 text has the byte FF.
    if (first) count->second = count_range_.Count(key, scope, scope + '\xFF');
    return count->second >= *cap;
  }

  const absl::Time now_;
  Sql expire_;
  Sql count_;
  Sql count_range_;
  Sql put_;
  Sql remove_;
  Sql list_;
  absl::flat_hash_map<std::string, Counts> pools_;
};

bool IsAsBefore(SQLite::Database& sqlite, const ClusterChange& change) {
  Sql row(sqlite,
          "SELECT report, leased, queue_usage FROM usage_clusters WHERE "
          "cluster = ?");
  const bool found = row.With(change.cluster).Next();
  const auto stored = [&](int column) { return found ? row.Text(column) : ""; };
  return stored(0) == change.before.report &&
         stored(1) == change.before.leased &&
         stored(2) == change.before.queue_usage;
}

void WriteCluster(SQLite::Database& sqlite, const ClusterChange& change) {
  Sql(sqlite, "DELETE FROM usage_clusters WHERE cluster = ?")
      .Run(change.cluster);
  const ClusterRecord& record = change.after;
  if (record == ClusterRecord()) return;
  Sql(sqlite, "INSERT INTO usage_clusters VALUES (?, ?, ?, ?)")
      .Run(change.cluster, Sql::Bytes{record.report}, Sql::Bytes{record.leased},
           Sql::Bytes{record.queue_usage});
  Sql insert(sqlite, "INSERT INTO usage_priorities VALUES (?, ?, ?)");
  for (const auto& [queue, priority] : record.priorities) {
    insert.Run(change.cluster, queue, priority);
  }
}

class SqliteStore final : public SharedStore {
 public:
  SqliteStore(Database& database, std::function<absl::Time()> clock,
              std::function<absl::Duration()> clock_steps)
      : database_(database),
        clock_(std::move(clock)),
        clock_steps_(std::move(clock_steps)) {}

  std::vector<absl::StatusOr<TokenResult>> Apply(
      absl::Span<const TokenCall> calls) override {
    std::vector<absl::StatusOr<TokenResult>> results;
    results.reserve(calls.size());
    const absl::Duration steps = clock_steps_();
    const absl::Status fault =
        database_.Transact([&](SQLite::Database& sqlite) {
          if (steps != stored_steps_) {
            Sql(sqlite, "UPDATE pool_tokens SET expires_ms = expires_ms + ?")
                .Run(absl::ToInt64Milliseconds(steps - stored_steps_));
          }
          TokenBatch batch(sqlite, clock_() + steps);
          for (const TokenCall& call : calls)
            results.emplace_back(batch.Apply(call));
        });
    if (fault.ok()) {
      stored_steps_ = steps;
    } else {
      results.assign(calls.size(), fault);
    }
    return results;
  }

  absl::StatusOr<ClusterRecords> ReadClusters() override {
    ClusterRecords records;
    absl::Status fault = database_.Transact([&](SQLite::Database& sqlite) {
      Sql row(
          sqlite,
          "SELECT cluster, report, leased, queue_usage FROM usage_clusters");
      while (row.Next()) {
        records[row.Text(0)] = {row.Text(1), row.Text(2), row.Text(3)};
      }
      Sql priority(sqlite,
                   "SELECT cluster, queue, priority FROM usage_priorities");
      while (priority.Next()) {
        records[priority.Text(0)].priorities[priority.Text(1)] =
            priority.Text(2);
      }
    });
    if (!fault.ok()) return fault;
    return records;
  }

  absl::StatusOr<bool> ChangeClusters(
      absl::Span<const ClusterChange> changes) override {
    bool changed = false;
    absl::Status fault = database_.Transact([&](SQLite::Database& sqlite) {
      for (const ClusterChange& change : changes) {
        if (!IsAsBefore(sqlite, change)) return;
      }
      for (const ClusterChange& change : changes) WriteCluster(sqlite, change);
      changed = true;
    });
    if (!fault.ok()) return fault;
    return changed;
  }

 private:
  Database& database_;
  std::function<absl::Time()> clock_;
  std::function<absl::Duration()> clock_steps_;
  // Those that the stored leases include.
  absl::Duration stored_steps_;
};

}  // namespace

std::unique_ptr<SharedStore> MakeSqliteStore(
    Database& database, std::function<absl::Time()> clock,
    std::function<absl::Duration()> clock_steps) {
  return std::make_unique<SqliteStore>(database, std::move(clock),
                                       std::move(clock_steps));
}

}  // namespace berth
