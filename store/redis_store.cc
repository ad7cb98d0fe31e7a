#include "store/redis_store.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "store/redis_scripts.h"

namespace berth {
namespace {

struct ScriptCall {
  std::vector<std::string> keys;
  std::vector<std::string> arguments;
};

struct Script {
  const char* text;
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
    case TokenCall::Kind::kList:
      return "list";
    case TokenCall::Kind::kCount:
      break;
  }
  return "count";
}

void AppendArguments(const TokenCall& call, std::vector<std::string>& out) {
  out.emplace_back(KindWord(call.kind));
  out.push_back(call.token);
  out.push_back(absl::StrCat(call.quota));
  for (const std::optional<int64_t> cap : {call.project_cap, call.domain_cap}) {
    out.push_back(cap.has_value() ? absl::StrCat(*cap) : "");
  }
  out.push_back(call.ttl.has_value()
                    ? absl::StrCat(absl::ToInt64Milliseconds(*call.ttl))
                    : "");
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

TokenResult ReadOutcome(TokenCall::Kind kind, RedisReply& outcome) {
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
 public:
  explicit RedisStore(RedisOptions options) : connection_(std::move(options)) {}

  std::vector<absl::StatusOr<TokenResult>> Apply(
      absl::Span<const TokenCall> calls) override {
    // A script for each pool, so that a key of the wrong type fails only its
    // own.
    absl::btree_map<absl::string_view, std::vector<size_t>> by_pool;
    for (size_t i = 0; i < calls.size(); ++i)
      by_pool[calls[i].key].push_back(i);
    std::vector<ScriptCall> scripts;
    for (const auto& [key, indexes] : by_pool) {
      ScriptCall& script = scripts.emplace_back(ScriptCall{
          .keys = {std::string(key), absl::StrCat("berth:leases:", key)}});
      for (const size_t i : indexes)
        AppendArguments(calls[i], script.arguments);
    }
    std::vector<absl::StatusOr<RedisReply>> replies = Run(tokens_, scripts);

    std::vector<absl::StatusOr<TokenResult>> results(calls.size());
    auto next = replies.begin();
    for (const auto& [key, indexes] : by_pool) {
      absl::StatusOr<RedisReply>& reply = *next++;
      if (reply.ok() && reply->items.size() != 1 + 2 * indexes.size())
        reply = Garbled();
      for (size_t n = 0; n < indexes.size(); ++n) {
        absl::StatusOr<TokenResult>& result = results[indexes[n]];
        if (!reply.ok()) {
          result = reply.status();
          continue;
        }
        result = ReadOutcome(calls[indexes[n]].kind, reply->items[2 * n + 1]);
        result->held = reply->items[2 * n + 2].number;
        if (n == 0) result->expired = reply->items[0].number;
      }
    }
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
  Script tokens_{kTokensScript};
  Script read_{kReadClustersScript};
  Script change_{kChangeClustersScript};
};

}  // namespace

std::unique_ptr<SharedStore> MakeRedisStore(RedisOptions options) {
  return std::make_unique<RedisStore>(std::move(options));
}

}  // namespace berth
