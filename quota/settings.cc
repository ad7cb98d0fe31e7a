#include "quota/settings.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/config/duration.h"
#include "core/config/encoding.h"
#include "core/config/scalars.h"
#include "core/quantity.h"
#include "core/text.h"
#include "quota/setting_keys.h"
#include "store/shared_store.h"

namespace berth {
namespace {

using config::Field;

constexpr absl::string_view kSettingNames[] = {"store.type",
                                               "store.timeout",
                                               "store.redis.address",
                                               "store.redis.db",
                                               "store.redis.user",
                                               "store.redis.passwordFile",
                                               "history.enabled",
                                               "history.retention",
                                               "pools",
                                               "tokens.maxQuota",
                                               "tokens.lease",
                                               "admission.assumeTimeout",
                                               "admission.starvationAfter",
                                               "usage.activeFor",
                                               "usage.halfLife",
                                               "usage.interval",
                                               "usage.report",
                                               "usage.scarcity",
                                               "usage.poolScarcity.*",
                                               "usage.partitionPools.*"};

constexpr int64_t kDefaultMaxQuota = 1000;
constexpr int64_t kLargestCount = 1'000'000'000;
// With this, no sum of weighted amounts can overflow.
constexpr double kLargestWeight = 1e18;

// `HOST`, `HOST:PORT` or `[IPV6]:PORT`.
bool ParseRedisAddress(absl::string_view text, RedisOptions& redis) {
  const size_t colon = text.rfind(':');
  if (colon != text.npos && !absl::EndsWith(text, "]")) {
    if (!absl::SimpleAtoi(text.substr(colon + 1), &redis.port)) return false;
    text = text.substr(0, colon);
  }
  const bool bracketed = absl::ConsumePrefix(&text, "[");
  if (bracketed && !absl::ConsumeSuffix(&text, "]")) return false;
  redis.host = std::string(text);
  return redis.port > 0 && redis.port < 65536 && !text.empty() &&
         std::ranges::all_of(
             text,
             [&](unsigned char c) {
               return absl::ascii_isalnum(c) || c == '.' || c == '-' ||
                      c == '_' || (bracketed && c == ':');
             });
}

class SettingsReader {
 public:
  SettingsReader(const config::YamlNode& root, config::Diagnostics& diagnostics)
      : keys_(root, kSettingNames, diagnostics), diagnostics_(diagnostics) {}

  ServerSettings Read() {
    ServerSettings settings{.store = ReadStore(),
                            .pools = ReadPools(),
                            .usage = ReadUsage(),
                            .history = ReadHistory()};
    SetDuration("tokens.lease", absl::Milliseconds(100), settings.token_lease);
    SetDuration("admission.assumeTimeout", absl::Milliseconds(1),
                settings.admission.assume_timeout);
    SetDuration("admission.starvationAfter", absl::ZeroDuration(),
                settings.admission.starvation_after);
    return settings;
  }

 private:
  StoreSettings ReadStore() {
    StoreSettings store;
    SetDuration("store.timeout", absl::Milliseconds(10), store.timeout);
    RedisOptions redis{
        .db = Count(keys_["store.redis.db"], 0, kLargestCount).value_or(0),
        .user = Name(keys_["store.redis.user"]).value_or(""),
        .timeout = store.timeout};
    const Field address = keys_["store.redis.address"];
    if (const auto text = Name(address);
        text && !ParseRedisAddress(*text, redis)) {
      // It may be a URL with a password, so it is not repeated.
      diagnostics_.Error(address.at(),
                         "store.redis.address must be HOST:PORT, such as "
                         "127.0.0.1:6379, without a scheme or password");
    }
    store.password_file = Name(keys_["store.redis.passwordFile"]).value_or("");

    const Field type = keys_["store.type"];
    const std::string word =
        absl::AsciiStrToLower(Name(type).value_or("sqlite"));
    if (word == "redis") {
      store.redis = redis;
      if (!address.present())
        diagnostics_.Error(type.at(),
                           "the store type redis needs store.redis.address");
    } else if (word != "sqlite") {
      diagnostics_.Error(type.at(), "unknown store type ",
                         Quoted(type.value->text),
                         "; use sqlite, or redis for Redis and Valkey");
    } else if (address.present()) {
      diagnostics_.Warn(
          address.at(),
          "nothing is shared through Redis unless store.type is redis");
    }
    return store;
  }

  std::vector<PoolSettings> ReadPools() {
    const int64_t most = Count(keys_["tokens.maxQuota"], 1, kLargestCount)
                             .value_or(kDefaultMaxQuota);
    std::vector<PoolSettings> pools;
    absl::flat_hash_set<std::string> names;
    absl::flat_hash_set<std::string> store_keys;
    for (const Field& entry : config::ReadList(keys_["pools"], diagnostics_)) {
      if (!config::Expect(entry, config::YamlNode::Kind::kMapping,
                          diagnostics_))
        continue;
      const config::Record record(
          entry, "a pool",
          {"name", "quota", "projectcap", "domaincap", "rediskey"},
          diagnostics_);
      for (const char* needed : {"name", "quota"}) {
        if (!record[needed].present())
          diagnostics_.Error(entry.at(), "a pool needs a ", needed);
      }
      const std::string name = Name(record["name"]).value_or("");
      const PoolSettings& pool = pools.emplace_back(PoolSettings{
          .name = name,
          .key =
              Name(record["rediskey"]).value_or(kDefaultPoolKeyPrefix + name),
          .quota =
              Count(record["quota"], 1, most, "; tokens.maxQuota sets the most")
                  .value_or(0),
          .project_cap = Count(record["projectcap"], 0, kLargestCount),
          .domain_cap = Count(record["domaincap"], 0, kLargestCount)});
      if (name.empty()) continue;
      if (!names.insert(name).second) {
        diagnostics_.Error(record["name"].at(), "there is already a pool ",
                           Quoted(name));
      } else if (!store_keys.insert(pool.key).second) {
        diagnostics_.Error(entry.at(), "another pool already has the redisKey ",
                           Quoted(pool.key));
      }
    }
    return pools;
  }

  UsageSettings ReadUsage() {
    UsageSettings usage;
    SetDuration("usage.activeFor", absl::Milliseconds(1), usage.active_for);
    SetDuration("usage.halfLife", absl::Milliseconds(1), usage.half_life);
    SetDuration("usage.interval", absl::Milliseconds(10), usage.interval);
    if (const Field field = keys_["usage.interval"];
        field.present() && usage.interval >= usage.active_for) {
      diagnostics_.Warn(
          field.at(),
          "usage.interval is not less than usage.activeFor, so this server's "
          "clusters turn inactive between their reports");
    }
    usage.report =
        config::ReadBool(keys_["usage.report"], diagnostics_).value_or(false);
    usage.scarcity = Weights(keys_["usage.scarcity"]);
    for (const auto& [pool, field] : keys_.All("usage.poolScarcity.*")) {
      if (ResourceFigures weights = Weights(field); !weights.empty()) {
        usage.pool_scarcity[pool] = std::move(weights);
      }
    }
    for (const auto& [partition, field] : keys_.All("usage.partitionPools.*")) {
      if (const auto pool = config::ReadName(field, diagnostics_)) {
        usage.partition_pools[partition] = std::string(*pool);
      }
    }
    return usage;
  }

  HistorySettings ReadHistory() {
    HistorySettings history{
        .enabled = config::ReadBool(keys_["history.enabled"], diagnostics_)
                       .value_or(true)};
    const Field field = keys_["history.retention"];
    const std::optional<absl::string_view> text =
        config::ReadText(field, diagnostics_);
    if (!text.has_value()) return history;
    // A typing error must not wipe the history, so there is no bare number, and
    // no 0.
    const std::optional<absl::Duration> retention = ParseAge(*text);
    if (retention >= absl::Seconds(1) && !absl::EndsWith(*text, "m")) {
      history.retention = *retention;
    } else {
      diagnostics_.Error(
          field.at(),
          "history.retention must be a duration such as 90d, 26w or 12h, not ",
          Quoted(*text),
          absl::EndsWith(*text, "m") ? "; m would mean minutes, not months"
                                     : "");
    }
    return history;
  }

  ResourceFigures Weights(Field mapping) {
    ResourceFigures weights;
    for (const Field& field :
         config::ReadMapping(mapping, config::KeyCase::kExact, diagnostics_)) {
      const double weight = config::ReadWeight(field, diagnostics_).value_or(0);
      if (field.key->text == kVcore) {
        diagnostics_.Error(field.key->at,
                           "write cpu for vcore; it weighs one core");
      } else if (!field.present()) {
        diagnostics_.Error(field.at(), field.Label(), " needs a weight");
      } else if (weight > kLargestWeight) {
        diagnostics_.Error(field.at(), "a weight may be at most 1e18");
      }
      weights[field.key->text] = weight;
    }
    return weights;
  }

  std::optional<std::string> Name(Field field) {
    const std::optional<absl::string_view> text =
        config::ReadName(field, diagnostics_);
    if (!text.has_value()) return std::nullopt;
    if (!text->empty()) return std::string(*text);
    diagnostics_.Error(field.at(), field.Label(), " is empty");
    return std::nullopt;
  }

  // Decimal digits only: `1.000` and `010` mean different things to different
  // people.
  std::optional<int64_t> Count(Field field, int64_t least, int64_t most,
                               const char* advice = "") {
    const std::optional<absl::string_view> text =
        config::ReadText(field, diagnostics_);
    if (!text.has_value()) return std::nullopt;
    int64_t count = 0;
    if (absl::SimpleAtoi(*text, &count) && count >= least && count <= most &&
        (count == 0 || text->front() != '0')) {
      return count;
    }
    diagnostics_.Error(field.at(), field.Label(),
                       " must be a whole number from ", least, " to ", most,
                       " in plain digits, not ", Quoted(*text),
                       count > most ? advice : "");
    return std::nullopt;
  }

  void SetDuration(absl::string_view name, absl::Duration least,
                   absl::Duration& setting) {
    const Field field = keys_[name];
    const std::optional<absl::string_view> text =
        config::ReadText(field, diagnostics_);
    if (!text.has_value()) return;
    const std::optional<absl::Duration> duration = ParseGoDuration(*text);
    if (duration >= least) {
      setting = *duration;
      return;
    }
    diagnostics_.Error(field.at(), name, " must be a duration of at least ",
                       absl::FormatDuration(least), ", such as 90s or 2m, not ",
                       Quoted(*text));
  }

  const config::SettingKeys keys_;
  config::Diagnostics& diagnostics_;
};

}  // namespace

absl::StatusOr<ServerSettings> ReadSettings(absl::string_view bytes,
                                            absl::string_view file_name) {
  config::Diagnostics diagnostics;
  const std::string text = config::DecodeText(bytes);
  ServerSettings settings;
  if (const auto document = config::Document::Parse(text, diagnostics)) {
    settings = SettingsReader(document->root(), diagnostics).Read();
  }
  if (diagnostics.failed()) {
    return absl::InvalidArgumentError(
        absl::StrJoin(diagnostics.Errors(file_name, text), "\n"));
  }
  settings.warnings = diagnostics.Warnings(file_name, text);
  return settings;
}

}  // namespace berth
