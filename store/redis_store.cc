#include "store/redis_store.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "store/pool_copy.h"
#include "store/redis_scripts.h"

namespace berth {
namespace {

struct ScriptCall {
  std::vector<std::string> keys;
  std::vector<std::string> arguments;
};

struct Script {
  std::string text;
  // Empty until the server has it.
  std::string sha;
};

const char* KindWord(TokenCall::Kind kind) {
  switch (kind) {
    case TokenCall::Kind::kAllocate:
      return "allocate";
    case TokenCall::Kind::kKeep:
      return "keep";
    case TokenCall::Kind::kRelease:
      return "release";
    case TokenCall::Kind::kLease:
      return "lease";
    case TokenCall::Kind::kList:
      return "list";
    case TokenCall::Kind::kCount:
      break;
  }
  return "count";
}

std::string TtlWord(absl::Duration ttl) {
  return ttl == absl::InfiniteDuration()
             ? "never"
             : absl::StrCat(absl::ToInt64Milliseconds(ttl));
}

absl::Time ReadSteadyClock() {
  return absl::UnixEpoch() +
         absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

std::string NewServerId() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random()), "-", absl::Hex(random()));
}

void AppendArguments(const TokenCall& call, std::vector<std::string>& out) {
  out.emplace_back(KindWord(call.kind));
  out.push_back(call.token);
  out.push_back(absl::StrCat(call.quota));
  for (const std::optional<int64_t> cap : {call.project_cap, call.domain_cap}) {
    out.push_back(cap.has_value() ? absl::StrCat(*cap) : "");
  }
  out.push_back(call.ttl.has_value() ? TtlWord(*call.ttl) : "");
  out.push_back(absl::StrCat(call.turn));
}

void AppendArguments(const ClusterChange& change,
                     std::vector<std::string>& out) {
  out.push_back(change.cluster);
  for (const ClusterRecord* record : {&change.before, &change.after}) {
    out.insert(out.end(),
               {record->report, record->leased, record->queue_usage});
  }
  // A cluster without reports may have priorities that were never read.
  const auto& priorities = change.after.priorities;
  if (!priorities.empty() && priorities == change.before.priorities) {
    out.emplace_back("-1");
    return;
  }
  out.push_back(absl::StrCat(priorities.size()));
  for (const auto& [queue, priority] : priorities) {
    out.insert(out.end(), {queue, priority});
  }
}

absl::StatusOr<TokenResult> ReadOutcome(TokenCall::Kind kind,
                                        RedisReply& outcome) {
  if (outcome.number < 0) {
    return absl::UnavailableError(
        "Redis has lost this pool's tokens, and it grants no more for a few "
        "seconds, while all servers restore theirs; try again");
  }
  TokenResult result;
  if (kind == TokenCall::Kind::kRelease) {
    result.released = outcome.number;
  } else {
    result.limit =
        static_cast<TokenLimit>(std::clamp<int64_t>(outcome.number, 0, 3));
  }
  for (size_t i = 0; i + 1 < outcome.items.size(); i += 2) {
    HeldToken& token =
        result.tokens.emplace_back(HeldToken{std::move(outcome.items[i].text)});
    double score = 0;
    if (absl::SimpleAtod(outcome.items[i + 1].text, &score) &&
        std::isfinite(score)) {
      token.expires = absl::UnixEpoch() + absl::Milliseconds(score);
    }
  }
  std::ranges::sort(result.tokens, {}, &HeldToken::token);
  return result;
}

ScriptCall OnClusterHashes() {
  return {.keys = {"Cluster:Report", "Cluster:Leased",
                   "Cluster:QueueResourceUsage"}};
}

class RedisStore final : public SharedStore {
  using TokenResults = std::vector<absl::StatusOr<TokenResult>>;
  // The indexes of each pool's calls, by its key.
  using CallsByPool = absl::btree_map<std::string, std::vector<size_t>>;

 public:
  RedisStore(const RedisOptions& options, RedisHoldOffs hold_offs)
      : connection_(options),
        after_joining_(std::min(hold_offs.after_joining, options.timeout / 2)),
        after_loss_(hold_offs.after_loss) {}

  TokenResults Apply(absl::Span<const TokenCall> calls) override {
    // A script for each pool, so that a key of the wrong type fails only its
    // own.
    CallsByPool by_pool;
    for (size_t i = 0; i < calls.size(); ++i) {
      by_pool[calls[i].key].push_back(i);
      if (calls[i].kind != TokenCall::Kind::kAllocate) continue;
      if (absl::Status fault = Join(calls[i].key); !fault.ok() && !connected())
        return TokenResults(calls.size(), fault);
    }
    TokenResults results(calls.size());
    by_pool = RunPools(by_pool, calls, Facts::kLeftOut, results);
    if (!by_pool.empty()) RunPools(by_pool, calls, Facts::kSent, results);
    return results;
  }

  absl::StatusOr<ClusterRecords> ReadClusters() override {
    absl::StatusOr<RedisReply> reply =
        std::move(Run(read_, {OnClusterHashes()}).front());
    if (!reply.ok()) return reply.status();
    ClusterRecords records;
    for (RedisReply& cluster : reply->items) {
      std::vector<RedisReply>& parts = cluster.items;
      if (parts.size() != 5) return Garbled();
      ClusterRecord& record = records[parts[0].text];
      record = {std::move(parts[1].text), std::move(parts[2].text),
                std::move(parts[3].text)};
      const std::vector<RedisReply>& fields = parts[4].items;
      for (size_t i = 0; i + 1 < fields.size(); i += 2) {
        record.priorities[fields[i].text] = fields[i + 1].text;
      }
    }
    return records;
  }

  absl::StatusOr<bool> ChangeClusters(
      absl::Span<const ClusterChange> changes) override {
    ScriptCall script = OnClusterHashes();
    for (const ClusterChange& change : changes)
      AppendArguments(change, script.arguments);
    const absl::StatusOr<RedisReply> reply =
        std::move(Run(change_, {&script, 1}).front());
    if (!reply.ok()) return reply.status();
    return reply->number == 1;
  }

  bool connected() const override { return connection_.is_open(); }
  absl::Status Connect() override { return connection_.Open(); }

 private:
  enum class Facts : uint8_t { kLeftOut, kSent };

  struct Pool {
    PoolCopy copy;
    absl::Time grants_from = absl::InfinitePast();
  };

  // Sees to RedisHoldOffs::after_joining.
  absl::Status Join(const std::string& key) {
    const Pool& pool = pools_[key];
    if (pool.copy.serial() == 0) {
      absl::Status fault = Apply({{.key = key}}).front().status();
      if (!fault.ok()) return fault;
    }
    absl::SleepFor(pool.grants_from - ReadSteadyClock());
    return absl::OkStatus();
  }

  ScriptCall OnPool(const std::string& key, Facts facts) {
    const PoolCopy& copy = pools_[key].copy;
    ScriptCall script{.keys = {key, "berth:leases:" + key, "berth:state:" + key,
                               "berth:servers:" + key, "berth:restored:" + key,
                               "berth:line:" + key},
                      .arguments = {id_, absl::StrCat(copy.serial()),
                                    TtlWord(after_loss_), ""}};
    if (facts == Facts::kLeftOut) return script;
    const std::vector<PoolCopy::Fact> known = copy.Facts();
    script.arguments.back() = absl::StrCat(known.size());
    for (const PoolCopy::Fact& fact : known) {
      script.arguments.insert(
          script.arguments.end(),
          {fact.token, absl::StrCat(fact.serial), TtlWord(fact.left)});
    }
    return script;
  }

  // Fills in the results, except for the pools that it returns: those that
  // Redis has lost, and wants the facts of.
  CallsByPool RunPools(const CallsByPool& by_pool,
                       absl::Span<const TokenCall> calls, Facts facts,
                       TokenResults& results) {
    std::vector<ScriptCall> scripts;
    for (const auto& [key, indexes] : by_pool) {
      ScriptCall& script = scripts.emplace_back(OnPool(key, facts));
      for (const size_t i : indexes)
        AppendArguments(calls[i], script.arguments);
    }
    std::vector<absl::StatusOr<RedisReply>> replies = Run(tokens_, scripts);

    CallsByPool lost;
    auto next = replies.begin();
    for (const auto& [key, indexes] : by_pool) {
      absl::StatusOr<RedisReply>& reply = *next++;
      if (reply.ok() && reply->items.size() == 3 + 2 * indexes.size()) {
        ReadResults(pools_[key], reply->items, indexes, calls, results);
      } else if (reply.ok() && facts == Facts::kLeftOut) {
        lost[key] = indexes;
      } else {
        for (const size_t i : indexes)
          results[i] = reply.ok() ? Garbled() : reply.status();
      }
    }
    return lost;
  }

  void ReadResults(Pool& pool, std::vector<RedisReply>& items,
                   const std::vector<size_t>& indexes,
                   absl::Span<const TokenCall> calls, TokenResults& results) {
    const absl::Time now = ReadSteadyClock();
    if (pool.copy.serial() == 0) pool.grants_from = now + after_joining_;
    pool.copy.NoteScript(items[0].number, now);
    for (size_t n = 0; n < indexes.size(); ++n) {
      const TokenCall& call = calls[indexes[n]];
      absl::StatusOr<TokenResult>& result = results[indexes[n]];
      result = ReadOutcome(call.kind, items[2 * n + 3]);
      if (!result.ok()) continue;
      result->restored = std::exchange(items[1].number, 0) != 0;
      result->expired = std::exchange(items[2].number, 0);
      result->held = items[2 * n + 4].number;
      pool.copy.NoteCall(call, *result, connection_.clock());
    }
  }

  absl::Status Garbled() const {
    return connection_.Failure("a script's answer has the wrong form");
  }

  // The result of each call.
  std::vector<absl::StatusOr<RedisReply>> Run(
      Script& script, absl::Span<const ScriptCall> calls) {
    std::vector<absl::StatusOr<RedisReply>> results;
    absl::StatusOr<std::vector<RedisReply>> replies = Send(script, calls);
    // After a restart or SCRIPT FLUSH. Nothing has run, so it may be repeated.
    if (replies.ok() &&
        std::ranges::all_of(*replies, [](const RedisReply& reply) {
          return reply.is_error && absl::StartsWith(reply.text, "NOSCRIPT");
        })) {
      script.sha.clear();
      replies = Send(script, calls);
    }
    if (!replies.ok()) {
      results.assign(calls.size(), replies.status());
      return results;
    }
    results.reserve(calls.size());
    for (RedisReply& reply : *replies) results.push_back(Unwrap(reply));
    return results;
  }

  absl::StatusOr<std::vector<RedisReply>> Send(
      Script& script, absl::Span<const ScriptCall> calls) {
    if (absl::Status fault = connection_.Open(); !fault.ok()) return fault;
    if (script.sha.empty()) {
      const RedisCommand load = {"SCRIPT", "LOAD",
                                 absl::StrCat(kScriptPrologue, script.text)};
      const absl::StatusOr<std::vector<RedisReply>> loaded =
          connection_.Send({&load, 1});
      if (!loaded.ok()) return loaded.status();
      if (loaded->front().is_error)
        return connection_.Failure(loaded->front().text);
      script.sha = loaded->front().text;
    }
    std::vector<RedisCommand> commands;
    for (const ScriptCall& call : calls) {
      RedisCommand& command = commands.emplace_back(
          RedisCommand{"EVALSHA", script.sha, absl::StrCat(call.keys.size())});
      command.insert(command.end(), call.keys.begin(), call.keys.end());
      command.push_back(absl::StrCat(connection_.Deadline()));
      command.insert(command.end(), call.arguments.begin(),
                     call.arguments.end());
    }
    return connection_.Send(commands);
  }

  absl::StatusOr<RedisReply> Unwrap(RedisReply& reply) {
    if (reply.is_error) {
      // A new connection reads the clock again, and finds a new primary.
      if (absl::StartsWith(reply.text, "LATE") ||
          absl::StrContains(reply.text, "READONLY")) {
        connection_.Close();
      }
      return connection_.Failure(reply.text);
    }
    if (reply.items.size() != 2) return Garbled();
    connection_.SetClock(reply.items[0].number);
    return std::move(reply.items[1]);
  }

  RedisConnection connection_;
  const absl::Duration after_joining_;
  const absl::Duration after_loss_;
  const std::string id_ = NewServerId();
  // By key.
  std::map<std::string, Pool> pools_;
  Script tokens_{absl::StrCat(kPoolStateScript, kTokensScript)};
  Script read_{kReadClustersScript};
  Script change_{kChangeClustersScript};
};

}  // namespace

std::unique_ptr<SharedStore> MakeRedisStore(const RedisOptions& options,
                                            RedisHoldOffs hold_offs) {
  return std::make_unique<RedisStore>(options, hold_offs);
}

}  // namespace berth
