#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/config/names.h"
#include "core/limits.h"
#include "scheduler/apply/queue_tree.h"
#include "scheduler/checkpoint/restore.h"

namespace berth {
namespace {

// The names below root, or a fault if that is no path of a queue.
absl::StatusOr<std::vector<absl::string_view>> NamesIn(
    const std::string& path) {
  std::vector<absl::string_view> names = absl::StrSplit(path, '.');
  if (names.front() != "root" || names.size() > limits::kQueueDepth ||
      !std::ranges::all_of(names, IsQueueName) ||
      path != absl::AsciiStrToLower(path))
    return Contradiction("queue", path, "its path is malformed");
  names.erase(names.begin());
  return names;
}

absl::Status CheckBounds(const NamedResource& amounts, int64_t applications) {
  return applications < 0
             ? absl::InvalidArgumentError("a limit on applications is negative")
             : CheckQuantities(amounts);
}

absl::Status CheckSettings(const QueueSettings& settings) {
  absl::Status fault = CheckBounds(settings.max, settings.max_applications);
  fault.Update(CheckQuantities(settings.guaranteed));
  return fault;
}

absl::Status CheckConfig(const QueueConfig& config) {
  absl::Status fault = CheckSettings(config.settings);
  if (config.child_template.has_value())
    fault.Update(CheckSettings(*config.child_template));
  for (const auto* limits : {&config.user_limits, &config.group_limits}) {
    for (const LimitConfig& limit : *limits)
      fault.Update(CheckBounds(limit.max_resources, limit.max_applications));
  }
  return fault;
}

// Records come in the order of their paths, so each parent is there, and its
// children are sorted by name.
absl::Status AddConfiguredQueue(const QueueRecord& record, QueueConfig& root) {
  const absl::StatusOr<std::vector<absl::string_view>> names =
      NamesIn(record.path);
  if (!names.ok()) return names.status();
  if (absl::Status fault = CheckConfig(*record.config); !fault.ok())
    return fault;
  QueueConfig* queue = &root;
  for (const absl::string_view& name : *names) {
    std::vector<QueueConfig>& children = queue->children;
    const auto child = std::ranges::lower_bound(
        children, name, {},
        [](const QueueConfig& one) -> absl::string_view { return one.name; });
    const bool exists = child != children.end() && child->name == name;
    if (queue->name.empty() || exists == (&name == &names->back()))
      return Contradiction("queue", record.path,
                           "it comes twice, or lacks its parent");
    queue = exists ? &*child : &*children.emplace(child);
  }
  if (!queue->name.empty())
    return Contradiction("queue", record.path, "it comes twice");
  *queue = *record.config;
  queue->name = names->empty() ? "root" : std::string(names->back());
  queue->parent = names->empty() || !record.leaf;
  return absl::OkStatus();
}

}  // namespace

absl::Status PartitionRestorer::RestoreQueues(PartitionRecord& record) {
  auto config = std::make_shared<PartitionConfig>(PartitionConfig{
      .name = record.name,
      .rules = {RuleConfig()},
      .node_sort = record.node_sort,
      .preemption_enabled = record.preemption_enabled,
      .quota_preemption_enabled = record.quota_preemption_enabled});
  for (const QueueRecord& queue : records_.queues) {
    if (!queue.config.has_value()) continue;
    if (absl::Status fault = AddConfiguredQueue(queue, config->root);
        !fault.ok())
      return fault;
  }
  const auto is_weight = [](const auto& entry) {
    return std::isfinite(entry.second) && entry.second >= 0;
  };
  if (config->root.name.empty() || record.arrivals > INT64_MAX ||
      !std::ranges::all_of(record.node_sort.weights, is_weight))
    return Contradiction(
        "partition", record.name,
        "it lacks its root queue, or a number is out of range");
  if (absl::Status fault = InternTypes(*config, partition_.types).status();
      !fault.ok())
    return fault;

  partition_.draining = record.draining;
  partition_.state_since = Past(record.state_since);
  partition_.arrivals = record.arrivals;
  partition_.backlog.AdvanceTo(step_.now);
  Configure(partition_, std::move(config));
  ForEachQueue(partition_.root, [&](Queue& queue) {
    const std::optional<absl::Time>& since =
        std::ranges::lower_bound(records_.queues, queue.path, {},
                                 &QueueRecord::path)
            ->over_since;
    if (since.has_value()) queue.preemption.over_since = Past(*since);
  });
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreDynamicQueue(QueueRecord& record) {
  if (record.config.has_value()) return absl::OkStatus();
  const absl::StatusOr<std::vector<absl::string_view>> names =
      NamesIn(record.path);
  if (!names.ok()) return names.status();
  Queue* parent =
      names->empty()
          ? nullptr
          : FindRestoredQueue(record.path.substr(0, record.path.rfind('.')));
  if (parent == nullptr || parent->children.contains(names->back()))
    return Contradiction("queue", record.path,
                         "it comes twice, or lacks its parent");

  const QueueSettings made_from = record.made_from.value_or(QueueSettings());
  NamedResource types;
  absl::Status fault;
  for (const QueueSettings* settings :
       {&made_from, &std::as_const(record.settings)}) {
    fault.Update(CheckSettings(*settings));
    types.insert(settings->max.begin(), settings->max.end());
    types.insert(settings->guaranteed.begin(), settings->guaranteed.end());
  }
  const absl::StatusOr<HeldResource> held = partition_.types.Intern(types);
  fault.Update(held.status());
  if (!fault.ok()) return fault;

  Queue& queue =
      AddDynamicQueue(partition_, *parent, names->back(), record.leaf,
                      record.made_from.has_value() ? &made_from : nullptr);
  SetDynamicSettings(partition_, queue, std::move(record.settings));
  return absl::OkStatus();
}

Queue* PartitionRestorer::FindRestoredQueue(const std::string& path) {
  return FindQueue(partition_.root, path) == nullptr ||
                 path != absl::AsciiStrToLower(path)
             ? nullptr
             : &EnsureLeaf(partition_, path);
}

}  // namespace berth
