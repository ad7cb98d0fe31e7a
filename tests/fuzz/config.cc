// Each input is read as a queues.yaml and as a settings file.

#include <re2/re2.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "admin/json/config_document.h"
#include "admin/json/json.h"
#include "core/config/reader.h"
#include "quota/settings.h"
#include "scheduler/cluster_context.h"
#include "scheduler/views/config_changes.h"
#include "scheduler/views/preview.h"
#include "tests/fuzz/looks.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

void RequirePlaced(const std::vector<std::string>& lines) {
  static const RE2 placed(R"(^f:([1-9]\d*:[1-9]\d*:)? \S)");
  for (const std::string& line : lines) {
    RequireMessage(line);
    Require(RE2::PartialMatch(line, placed), "a message says where", line);
  }
}

void RequireSame(const QueueConfig& a, const QueueConfig& b,
                 const char* property) {
  const std::vector<std::string> changes = DescribeChanges(a, b);
  Require(changes.empty() && a.name == b.name && a.settings == b.settings &&
              a.children.size() == b.children.size(),
          property, absl::StrJoin(changes, "; "));
  for (size_t i = 0; i < a.children.size(); ++i)
    RequireSame(a.children[i], b.children[i], property);
}

void RequireMeans(const std::string& text, const Config& config,
                  const char* property) {
  const ConfigReport report = ReadConfig(text);
  Require(report.config != nullptr &&
              report.config->partitions.size() == config.partitions.size(),
          property, report.status().message());
  for (size_t i = 0; i < config.partitions.size(); ++i) {
    const PartitionConfig& a = config.partitions[i];
    const PartitionConfig& b = report.config->partitions[i];
    const std::vector<std::string> changes = DescribeChanges(a, b);
    Require(changes.empty() && a.name == b.name, property,
            absl::StrJoin(changes, "; "));
    RequireSame(a.root, b.root, property);
  }
}

// From the built-in queues to these, and back.
void PutInForce(const std::shared_ptr<const Config>& config) {
  static const std::shared_ptr<const Config> built_in = ReadConfig("").config;
  const absl::Time now = absl::UnixEpoch();
  ClusterContext cluster;
  Output out;
  Require(
      cluster.Step("rm", Registration{.config = built_in}, now, out).fault.ok(),
      "the built-in queues are accepted");
  for (const std::shared_ptr<const Config>& next : {config, built_in}) {
    const absl::Status foreseen = cluster.CheckReload("rm", *next);
    RequireExplained(foreseen);
    if (foreseen.ok()) PreviewReload("rm", cluster.Partitions(), *next);
    Require(cluster.Step("rm", NewQueues{next}, now, out).fault == foreseen,
            "a reload goes as foreseen");
    RequireBalanced(cluster);
    LookAtEverything(cluster, now);
  }
}

void CheckQueues(absl::string_view text) {
  const ConfigReport report = ReadConfig(text, "f");
  RequirePlaced(report.errors);
  RequirePlaced(report.warnings);
  Require((report.config != nullptr) == report.errors.empty(),
          "a file is refused if it has errors, and only then");
  if (report.config == nullptr) return;

  RequireMeans("# A comment.\n" + report.config->text, *report.config,
               "the kept text means the same");
  const Registration registration = {.rm = "rm", .config = report.config};
  const std::string json = ConfigAsJson(registration);
  Require(ParseJson(json).ok(), "the served JSON is valid", json);
  RequireMeans(ConfigAsYaml(registration), *report.config,
               "the served YAML means the same");
  PutInForce(report.config);
}

void CheckSettings(absl::string_view text) {
  const absl::StatusOr<ServerSettings> settings = ReadSettings(text, "f");
  if (!settings.ok())
    return RequirePlaced(absl::StrSplit(settings.status().message(), '\n'));
  RequirePlaced(settings->warnings);
  for (const absl::Duration duration :
       {settings->store.timeout, settings->token_lease,
        settings->admission.assume_timeout, settings->usage.active_for,
        settings->usage.half_life, settings->usage.interval}) {
    Require(
        duration > absl::ZeroDuration() && duration != absl::InfiniteDuration(),
        "a period is positive and finite");
  }
  for (const PoolSettings& pool : settings->pools)
    Require(!pool.name.empty() && !pool.key.empty() && pool.quota > 0,
            "a pool has a name and a quota", pool.name);
  for (const auto& [type, weight] : settings->usage.scarcity)
    Require(weight >= 0 && weight <= 1e18, "a weight is in range", type);
}

void CheckConfig(absl::string_view text) {
  CheckQueues(text);
  CheckSettings(text);
}

constexpr char kTerseQueues[] = R"(partitions:
- name: p
  nodesortpolicy: {type: binpacking, resourceweights: {vcore: 1.5}}
  preemption: {enabled: true, quotapreemptionenabled: true}
  usergroupresolver: {type: os}
  placementrules:
  - {name: tag, value: ns, create: true, parent: {name: user}, filter: {type: deny, users: ["^a.*"]}}
  limits: [{groups: [g], maxapplications: 2}, {groups: ["*"], maxresources: {gpu: 1}}]
  queues:
  - &a {name: a, parent: true, childtemplate: {resources: {max: &m {memory: 1Gi}}}}
  - {<<: *a, name: b, resources: {guaranteed: *m}, properties: {preemption.delay: 1s}}
)";

constexpr char kConfigMap[] = R"(apiVersion: v1
kind: ConfigMap
data:
  queues.yaml: |
    partitions:
      - queues: [{name: root, submitacl: '*'}]
)";

constexpr char kSettings[] =
    R"(store: {type: redis, timeout: 1s, redis.address: "[::1]:6379"}
tokens.maxQuota: 10
pools: [{name: p, quota: 3, projectCap: 1, redisKey: k}]
usage:
  report: true
  scarcity: {cpu: 1, memory: 1e-9}
  poolScarcity.a: {gpu: 2}
  partitionPools: {default: a}
)";

}  // namespace
}  // namespace fuzz

FuzzTarget ConfigTarget() {
  FuzzTarget target = {
      .check = fuzz::CheckConfig,
      .seeds =
          {fuzz::kTerseQueues, fuzz::kConfigMap, fuzz::kSettings,
           R"({"partitions": [{"name": "a", "queues": [{"name": "b"}]}]})",
           R"(yunikornDefaults: {queues.yaml: "partitions:\n- name: \x61\n"})",
           std::string("\xFF\xFE"
                       "a\0:\0 \0b\0",
                       10)},
      .words = {"queues: ",
                "- name: ",
                "limits: ",
                "properties: ",
                "maxapplications: ",
                "childtemplate: ",
                "parent: ",
                "checksum: ",
                "adminacl: ",
                "&x ",
                "*x",
                "<<: ",
                "!!str ",
                "? ",
                "---\n",
                "|\n",
                ">-\n",
                "%YAML 1.2\n",
                "\r\n",
                "\\u2028",
                "\\0",
                "null",
                "~",
                ".inf",
                ".nan",
                "9223372036854775807",
                "@recovery@",
                "priority.offset: ",
                "berth.io/usage.factor: ",
                "\xEF\xBB\xBF",
                "\xC2\x85"}};
  fuzz::AddFiles("examples/queues", target.seeds);
  return target;
}

}  // namespace berth
