#include "scheduler/views/preview.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/config/lint.h"
#include "core/text.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/config_changes.h"

namespace berth {
namespace {

using Kind = ConfigChange::Kind;

bool HasApplications(const Queue& queue) {
  return !queue.applications.empty() ||
         std::ranges::any_of(queue.children, [](const auto& child) {
           return HasApplications(*child.second);
         });
}

// The preview of one partition that the new file names.
class PartitionPreview {
 public:
  PartitionPreview(const std::string& name, ReloadPreview& preview)
      : name_(name), preview_(preview) {}

  // `live` is null if the queue does not exist now.
  void Compare(const Queue* live, const QueueConfig& wanted,
               const std::string& path) {
    if (live == nullptr) {
      Add(path, Kind::kAdded,
          DescribeChanges({.parent = wanted.parent}, wanted));
    } else {
      configs_[live] = &wanted;
      CompareSettings(*live, wanted);
    }
    for (const QueueConfig& child : wanted.children) {
      const Queue* live_child = nullptr;
      if (live != nullptr && live->children.contains(child.name)) {
        live_child = live->children.at(child.name).get();
      }
      Compare(live_child, child, absl::StrCat(path, ".", child.name));
    }
    if (live == nullptr) return;
    for (const auto& child : live->children) {
      if (!configs_.contains(child.second.get()))
        LeaveOut(*child.second, !wanted.parent);
    }
  }

  // After Compare().
  void FindExcesses(const Partition& partition) {
    ForEachQueue(partition.root, [&](const Queue& queue) {
      const auto found = configs_.find(&queue);
      const QueueSettings& settings =
          found != configs_.end() ? found->second->settings : queue.settings;
      AddExcesses({.queue = queue.path}, partition.types.Named(queue.allocated),
                  queue.running, settings.max, settings.max_applications);
      for (const auto& entry : queue.applications) Recount(*entry.second);
    });
    for (const auto& [key, usage] : accounts_) {
      const auto& [queue, kind, name] = key;
      AddExcesses({.queue = queue,
                   .of = kind == AccountKind::kUser ? Excess::Of::kUser
                                                    : Excess::Of::kGroup,
                   .name = name},
                  partition.types.Named(usage.allocated), usage.running,
                  usage.limit->max_resources, usage.limit->max_applications);
    }
  }

 private:
  struct Usage {
    const LimitConfig* limit = nullptr;
    Resource allocated;
    int64_t running = 0;
  };

  void Add(const std::string& path, Kind kind,
           std::vector<std::string> details = {}) {
    preview_.changes.push_back({.partition = name_,
                                .queue = path,
                                .kind = kind,
                                .details = std::move(details)});
  }

  void CompareSettings(const Queue& live, const QueueConfig& wanted) {
    std::vector<std::string> details;
    if (live.config != nullptr) {
      details = DescribeChanges(*live.config, wanted);
    } else {
      details = DescribeChanges(
          {.parent = !live.leaf, .settings = live.settings}, wanted);
      details.insert(details.begin(), "dynamic -> configured");
    }
    if (live.draining || !details.empty()) {
      Add(live.path, live.draining ? Kind::kRestored : Kind::kChanged,
          std::move(details));
    }
  }

  void LeaveOut(const Queue& queue, bool under_leaf) {
    ForEachQueue(queue, [&](const Queue& below) {
      const bool drains = under_leaf || below.config != nullptr;
      if (drains == below.draining) return;
      Add(below.path, !drains                  ? Kind::kRestored
                      : HasApplications(below) ? Kind::kDraining
                                               : Kind::kRemoved);
    });
  }

  // Charges the application as the new limits would.
  void Recount(const Application& application) {
    std::vector<const Queue*> queues;
    std::vector<const QueueConfig*> path;
    for (const Queue* at = application.queue; at != nullptr; at = at->parent) {
      const auto found = configs_.find(at);
      queues.push_back(at);
      path.push_back(found != configs_.end() ? found->second
                                             : at->config.get());
    }
    for (const AppliedLimit& applied :
         FindLimits(path, application.submitter)) {
      Usage& usage =
          accounts_[{queues[applied.level]->path, applied.kind, applied.name}];
      usage.limit = applied.limit;
      usage.allocated.Add(application.allocated);
      usage.running += application.counted ? 1 : 0;
    }
  }

  void AddExcesses(Excess owner, const NamedResource& used, int64_t running,
                   const NamedResource& max, int64_t max_applications) {
    owner.partition = name_;
    const auto add = [&](std::optional<std::string> type, int64_t amount,
                         int64_t limit) {
      if (amount <= limit) return;
      Excess& excess = preview_.excesses.emplace_back(owner);
      excess.type = std::move(type);
      excess.used = amount;
      excess.limit = limit;
    };
    for (const auto& [type, amount] : used) {
      if (max.contains(type)) add(type, amount, max.at(type));
    }
    if (max_applications > 0) add(std::nullopt, running, max_applications);
  }

  const std::string& name_;
  ReloadPreview& preview_;
  // The new configuration of each live queue that has one.
  absl::flat_hash_map<const Queue*, const QueueConfig*> configs_;
  absl::btree_map<std::tuple<std::string, AccountKind, std::string>, Usage>
      accounts_;
};

void PreviewPartition(const Partition* live, const PartitionConfig& wanted,
                      ReloadPreview& preview) {
  if (live == nullptr) {
    preview.changes.push_back({.partition = wanted.name, .kind = Kind::kAdded});
  } else if (auto details = DescribeChanges(*live->config, wanted);
             live->draining || !details.empty()) {
    preview.changes.push_back(
        {.partition = wanted.name,
         .kind = live->draining ? Kind::kRestored : Kind::kChanged,
         .details = std::move(details)});
  }
  PartitionPreview queues(wanted.name, preview);
  queues.Compare(live != nullptr ? &live->root : nullptr, wanted.root, "root");
  if (live == nullptr) return;
  queues.FindExcesses(*live);
  if (live->nodes.empty()) return;
  for (const std::string& misfit :
       FindMisfits(wanted, live->types.Named(live->root.total))) {
    preview.misfits.push_back(absl::StrCat("partition ", Quoted(wanted.name),
                                           " of RM ", Quoted(preview.rm), ": ",
                                           misfit));
  }
}

}  // namespace

const char* KindName(Kind kind) {
  switch (kind) {
    case Kind::kAdded:
      return "added";
    case Kind::kRemoved:
      return "removed";
    case Kind::kDraining:
      return "draining";
    case Kind::kRestored:
      return "restored";
    case Kind::kChanged:
      break;
  }
  return "changed";
}

ReloadPreview PreviewReload(absl::string_view rm,
                            absl::Span<const Partition* const> partitions,
                            const Config& config) {
  ReloadPreview preview{.rm = std::string(rm)};
  absl::btree_map<std::string, const Partition*> left_out;
  for (const Partition* partition : partitions)
    left_out[partition->name] = partition;
  for (const PartitionConfig& wanted : config.partitions) {
    const auto live = left_out.extract(wanted.name);
    PreviewPartition(live ? live.mapped() : nullptr, wanted, preview);
  }
  for (const auto& [name, partition] : left_out) {
    if (partition->draining) continue;
    preview.changes.push_back({.partition = name,
                               .kind = partition->applications.empty()
                                           ? Kind::kRemoved
                                           : Kind::kDraining});
  }
  return preview;
}

}  // namespace berth
