#include "core/config/partition_reader.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/config/amounts.h"
#include "core/config/fields.h"
#include "core/config/lint.h"
#include "core/config/queue_reader.h"
#include "core/config/rule_reader.h"
#include "core/config/scalars.h"
#include "core/gpu_types.h"
#include "core/text.h"

namespace berth::config {
namespace {

bool HasGpuQuota(const QueueConfig& queue) {
  bool found = false;
  ForEachAmounts(queue,
                 [&](const char* /*what*/, const NamedResource& amounts) {
                   for (const auto& amount : amounts)
                     found |= IsGpuLike(amount.first);
                 });
  return found || std::ranges::any_of(queue.children, HasGpuQuota);
}

NodeSortConfig ReadNodeSort(Field field, AmountReader& amounts,
                            Diagnostics& diagnostics) {
  const Record record(field, "\"nodesortpolicy\"", {"type", "resourceweights"},
                      diagnostics);
  NodeSortConfig sort;
  const absl::string_view type =
      ReadText(record["type"], diagnostics).value_or("");
  if (type == "binpacking") {
    sort.policy = NodeSortPolicy::kBinPacking;
  } else if (type == "fair") {
    sort.policy = NodeSortPolicy::kFair;
  } else if (!type.empty()) {
    diagnostics.Error(record["type"].at(), "unknown node sort policy ",
                      Quoted(type), "; ",
                      Suggest(type, {"fair", "binpacking"}));
  }

  absl::btree_map<std::string, double> weights;
  for (const Field& entry :
       ReadMapping(record["resourceweights"], KeyCase::kExact, diagnostics)) {
    const std::optional<double> weight = ReadWeight(entry, diagnostics);
    if (weight.has_value() && amounts.NumberType(entry).has_value()) {
      weights.emplace(entry.key->text, *weight);
    }
  }
  if (weights.empty()) return sort;
  sort.weights = std::move(weights);
  if (type.empty()) sort.policy = NodeSortPolicy::kFair;
  return sort;
}

void ReadPreemption(Field field, PartitionConfig& partition,
                    Diagnostics& diagnostics) {
  const Record record(field, "\"preemption\"",
                      {"enabled", "quotapreemptionenabled"}, diagnostics);
  partition.preemption_enabled =
      ReadBool(record["enabled"], diagnostics).value_or(true);
  partition.quota_preemption_enabled =
      ReadBool(record["quotapreemptionenabled"], diagnostics).value_or(false);
}

Resolver ReadResolver(Field field, Diagnostics& diagnostics) {
  const Record record(field, "\"usergroupresolver\"", {"type"}, diagnostics);
  const absl::string_view type =
      ReadText(record["type"], diagnostics).value_or("");
  if (type == "ldap") {
    diagnostics.Warn(record["type"].at(),
                     "resolver \"ldap\" is served through the system's own "
                     "look-up (NSS); connect the host to the directory, as "
                     "with sssd");
  }
  if (type == "os" || type == "ldap") return Resolver::kSystem;
  if (!type.empty() && type != "none") {
    diagnostics.Warn(record["type"].at(), "unknown resolver ", Quoted(type),
                     " means none; ", Suggest(type, {"os", "ldap"}));
  }
  return Resolver::kNone;
}

// Reads one list of partitions.
class PartitionReader {
 public:
  PartitionReader(size_t partitions, Diagnostics& diagnostics)
      : partitions_(partitions), diagnostics_(diagnostics) {}

  PartitionConfig Read(Field field) {
    const Record record(
        field, "a partition",
        {"name", "queues", "placementrules", "limits", "nodesortpolicy",
         "preemption", "usergroupresolver", "statedumpfilepath"},
        diagnostics_);
    PartitionConfig partition;
    const Field name = record["name"];
    const Offset at = name.present() ? name.at() : field.at();
    const absl::string_view written = ReadName(name, diagnostics_).value_or("");
    if (!written.empty() && !absl::EqualsIgnoreCase(written, partition.name)) {
      partition.name = std::string(written);
    }
    if (!names_.insert(absl::AsciiStrToLower(partition.name)).second) {
      diagnostics_.Error(at, "there is already a partition named ",
                         Quoted(partition.name), "; names ignore case");
    }
    if (!record["queues"].present()) {
      diagnostics_.Error(at, "partition ", Quoted(partition.name),
                         " has no \"queues\"; start with one named root");
    }
    ReadContents(record, partition);
    return partition;
  }

 private:
  void ReadContents(const Record& record, PartitionConfig& partition) {
    AmountReader amounts(diagnostics_);
    QueueTree tree = ReadQueueTree(record["queues"], record["limits"], amounts,
                                   diagnostics_);
    if (partitions_ > 1 && tree.limits_at.has_value()) {
      diagnostics_.Warn(*tree.limits_at, "the \"limits\" in partition ",
                        Quoted(partition.name),
                        " hold there only, whereas YuniKorn applies them to "
                        "the other partitions too");
    }
    partition.root = std::move(tree.root);
    partition.rules =
        ReadRules(record["placementrules"], tree.index, diagnostics_);
    partition.node_sort =
        ReadNodeSort(record["nodesortpolicy"], amounts, diagnostics_);
    if (partition.node_sort.policy == NodeSortPolicy::kFair &&
        HasGpuQuota(partition.root)) {
      diagnostics_.Warn(
          record["nodesortpolicy"].key->at,
          "node sort policy \"fair\" spreads small GPU jobs over all nodes, so "
          "jobs that need a whole node wait while GPUs stand idle; remove "
          "\"nodesortpolicy\" to pack GPUs and spread the rest");
    }
    ReadPreemption(record["preemption"], partition, diagnostics_);
    partition.resolver =
        ReadResolver(record["usergroupresolver"], diagnostics_);

    const Field dump = record["statedumpfilepath"];
    if (ReadText(dump, diagnostics_).has_value()) {
      diagnostics_.Warn(dump.key->at, dump.Label(), " is ignored; remove it");
    }
  }

  size_t partitions_;
  Diagnostics& diagnostics_;
  absl::flat_hash_set<std::string> names_;
};

}  // namespace

std::vector<PartitionConfig> ReadPartitions(const YamlNode& root,
                                            Diagnostics& diagnostics) {
  const Record record({.value = &root}, "the top level",
                      {"partitions", "checksum"}, diagnostics);
  const std::vector<Field> fields = ReadList(record["partitions"], diagnostics);
  if (fields.empty() && !diagnostics.failed()) {
    diagnostics.Warn(0,
                     "there are no \"partitions\", so nothing can be "
                     "scheduled");
  }
  std::vector<PartitionConfig> partitions;
  PartitionReader reader(fields.size(), diagnostics);
  for (const Field& field : fields) {
    if (!Expect(field, YamlNode::Kind::kMapping, diagnostics)) continue;
    PartitionConfig partition = reader.Read(field);
    if (!diagnostics.failed()) partitions.push_back(std::move(partition));
  }
  return partitions;
}

}  // namespace berth::config
