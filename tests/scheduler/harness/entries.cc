#include "tests/scheduler/harness/entries.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/config/reader.h"

namespace berth::testing {
namespace {

Tags Sorted(Tags tags) {
  std::ranges::sort(tags);
  return tags;
}

std::string AndComma(const std::string& keys) {
  return keys.empty() ? "" : keys + ", ";
}

}  // namespace

NamedResource Amounts(const std::string& text) {
  NamedResource amounts =
      ParseResource(absl::StrReplaceAll(text, {{"=-", "="}})).value();
  for (auto& [type, amount] : amounts) {
    if (absl::StrContains("," + text, absl::StrCat(",", type, "=-"))) {
      amount = -amount;
    }
  }
  return amounts;
}

std::string Queues(const std::string& children, const FileOptions& options) {
  return absl::StrCat("partitions: [{name: default, ",
                      AndComma(options.partition), "queues: [{name: root, ",
                      AndComma(options.root), "queues: [", children, "]}]}]");
}

std::shared_ptr<const Config> LoadConfig(const std::string& text) {
  ConfigReport report = ReadConfig(text);
  if (report.config == nullptr) {
    throw std::invalid_argument(
        absl::StrCat(report.status().message(), "\n", text));
  }
  return std::move(report.config);
}

NodeEntry MakeNode(const std::string& id, const std::string& capacity,
                   const NodeOptions& options) {
  NodeEntry entry{.id = id,
                  .action = options.drained ? NodeAction::kCreateDrained
                                            : NodeAction::kCreate,
                  .attributes = Sorted(options.attributes),
                  .capacity = Amounts(capacity),
                  .existing = options.existing};
  if (options.occupied.has_value()) entry.occupied = Amounts(*options.occupied);
  return entry;
}

NewApplication MakeApp(const std::string& id, const std::string& queue,
                       const AppOptions& options) {
  return {.id = id,
          .queue = queue,
          .submitter = {.user = options.user, .groups = options.groups},
          .tags = Sorted(options.tags),
          .forced = options.forced,
          .queue_tags = options.queue_tags,
          .gang = options.gang};
}

AllocationEntry MakeAsk(const std::string& app, const std::string& key,
                        const std::string& size, const AskOptions& options,
                        absl::Time now) {
  AllocationEntry entry{.application = app,
                        .key = key,
                        .id = options.id,
                        .size = std::make_shared<NamedResource>(Amounts(size)),
                        .traits = options.traits};
  if (options.priority != 0) entry.traits.priority = options.priority;
  if (options.age.has_value()) entry.created = now - *options.age;
  if (!options.tags.empty() || !options.task_group.empty()) {
    entry.details = std::make_shared<AskDetails>(AskDetails{
        .task_group = options.task_group, .tags = Sorted(options.tags)});
  }
  if (options.count.has_value()) {
    entry.count = *options.count;
    entry.dialect = Dialect::kAsks;
  }
  return entry;
}

AllocationEntry MakeReplay(const std::string& app, const std::string& key,
                           const std::string& node, const std::string& size,
                           const AskOptions& options, absl::Time now) {
  AllocationEntry entry = MakeAsk(app, key, size, options, now);
  entry.node = node;
  return entry;
}

AllocationEntry MakeForeign(const std::string& key, const std::string& node,
                            const std::string& size) {
  AllocationEntry entry = MakeReplay("", key, node, size);
  entry.foreign = Foreign::kDefault;
  return entry;
}

}  // namespace berth::testing
