#include "scheduler/apply/queue_tree.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace berth {
namespace {

void CollectTypes(const NamedResource& from, NamedResource& types) {
  for (const auto& amount : from) types.try_emplace(amount.first, 0);
}

// Those that come into use later: with an account, or a dynamic leaf.
void CollectLatentTypes(const QueueConfig& config, NamedResource& types) {
  if (config.child_template.has_value()) {
    CollectTypes(config.child_template->guaranteed, types);
    CollectTypes(config.child_template->max, types);
  }
  for (const auto* limits : {&config.user_limits, &config.group_limits}) {
    for (const LimitConfig& limit : *limits) {
      CollectTypes(limit.max_resources, types);
    }
  }
}

void CollectTypesBelow(const QueueConfig& config, NamedResource& types) {
  CollectTypes(config.settings.guaranteed, types);
  CollectTypes(config.settings.max, types);
  CollectLatentTypes(config, types);
  for (const QueueConfig& child : config.children) {
    CollectTypesBelow(child, types);
  }
}

void ForgetGuaranteeOf(const Queue& queue) {
  if (queue.guaranteed->empty()) return;
  for (const Queue* above = queue.parent; above != nullptr;
       above = above->parent)
    above->preemption.guaranteed_inside.reset();
}

void SetSettings(Partition& partition, Queue& queue, QueueSettings settings) {
  partition.recorder.NoteSettings(queue, settings);
  TypeTable& types = partition.types;
  ForgetGuaranteeOf(queue);
  queue.guaranteed = types.Intern(settings.guaranteed).value();
  ForgetGuaranteeOf(queue);
  queue.own_max = types.Intern(settings.max).value();
  queue.settings = std::move(settings);
  partition.changes.Note(queue);
}

// `config` is null for a dynamic queue. Update() puts it in force.
Queue& AddChild(Partition& partition, Queue& parent, absl::string_view name,
                const QueueConfig* config) {
  std::unique_ptr<Queue>& child = parent.children[name];
  child = std::make_unique<Queue>();
  child->name = std::string(name);
  child->name_prefix = PrefixOf(child->name);
  child->path = absl::StrCat(parent.path, ".", name);
  child->parent = &parent;
  child->depth = parent.depth + 1;
  child->number = ++partition.queues_made;
  ++partition.queue_count;
  partition.changes.Note(*child);
  child->leaf = config == nullptr || !config->parent;
  partition.recorder.NoteNewQueue(*child, config != nullptr
                                              ? EventKind::kQueueAdded
                                              : EventKind::kDynamicQueueAdded);
  return *child;
}

// For a queue that the file does not name. A dynamic one lives on, unless the
// file has put a leaf above it.
void LeaveOut(Queue& queue, bool under_leaf) {
  queue.draining = under_leaf || queue.config != nullptr;
  for (const auto& child : queue.children) LeaveOut(*child.second, under_leaf);
}

void Update(Partition& partition, Queue& queue,
            const std::shared_ptr<const QueueConfig>& config) {
  TypeTable& types = partition.types;
  partition.recorder.NoteConfig(queue, *config);
  queue.config = config;
  queue.leaf = !config->parent;
  queue.draining = false;
  queue.made_from.reset();
  SetSettings(partition, queue, config->settings);
  NamedResource latent;
  CollectLatentTypes(*config, latent);
  queue.latent_types = types.Intern(latent).value();

  absl::flat_hash_set<absl::string_view> named;
  for (const QueueConfig& child : config->children) {
    named.insert(child.name);
    const auto found = queue.children.find(child.name);
    Update(partition,
           found != queue.children.end()
               ? *found->second
               : AddChild(partition, queue, child.name, &child),
           {config, &child});
  }
  for (const auto& [name, child] : queue.children) {
    if (!named.contains(name)) LeaveOut(*child, queue.leaf);
  }
}

bool TakesTags(const Queue& leaf) {
  return leaf.config == nullptr && !IsRecoveryPath(leaf.path);
}

bool IsDisposable(const Queue& queue) {
  return !queue.is_root() && (queue.draining || queue.config == nullptr) &&
         queue.applications.empty() && queue.children.empty();
}

void NoteGone(Partition& partition, const Queue& queue) {
  --partition.queue_count;
  ForgetGuaranteeOf(queue);
  partition.recorder.NoteQueueGone(queue);
}

void PruneBelow(Partition& partition, Queue& queue) {
  for (auto child = queue.children.begin(); child != queue.children.end();) {
    PruneBelow(partition, *child->second);
    const bool goes = IsDisposable(*child->second);
    if (goes) NoteGone(partition, *child->second);
    child = goes ? queue.children.erase(child) : std::next(child);
  }
}

}  // namespace

absl::StatusOr<HeldResource> InternTypes(const PartitionConfig& config,
                                         TypeTable& types) {
  NamedResource named;
  CollectTypesBelow(config.root, named);
  return types.Intern(named);
}

void Configure(Partition& partition,
               std::shared_ptr<const PartitionConfig> config) {
  const HeldResource held = InternTypes(*config, partition.types).value();
  std::vector<Application*> applications;
  ForEachQueue(partition.root, [&](Queue& queue) {
    for (const auto& entry : queue.applications) {
      applications.push_back(entry.second);
    }
  });
  partition.reservations.ListAll(-1);
  partition.backlog.Flush();
  for (Application* application : applications) {
    partition.backlog.Withdraw(*application);
  }
  partition.backlog.Flush();
  std::vector<std::string> former_groups;
  former_groups.reserve(applications.size());
  for (Application* application : applications) {
    former_groups.emplace_back(ChargedGroup(*application));
    CloseAccounts(*application);
  }

  if (partition.config == nullptr) {
    partition.root.name = partition.root.path = "root";
    partition.root.leaf = false;
    partition.recorder.NoteNewQueue(partition.root, EventKind::kQueueAdded);
  }
  Update(partition, partition.root, {config, &config->root});
  PruneBelow(partition, partition.root);
  partition.backlog.set_preemption_enabled(config->preemption_enabled);
  partition.history_order.NoteNewQueues();
  partition.over_quota.Reset(partition.root, config->quota_preemption_enabled);
  partition.topology.SetLevels(partition.root.policy().topology,
                               partition.nodes, applications);
  partition.victim_cache.Clear();
  partition.retries.NoteChange();
  ForEachQueue(partition.root,
               [&](Queue& queue) { partition.victim_index.Review(queue); });
  if (partition.node_index.sort() != config->node_sort) {
    partition.node_index.set_sort(config->node_sort);
    for (const auto& node : partition.nodes) {
      partition.node_index.Reweigh(*node.second);
    }
    partition.gpu_mixes.Reset();
  }
  partition.config = std::move(config);

  for (size_t i = 0; i < applications.size(); ++i) {
    Application& application = *applications[i];
    OpenAccounts(application, partition.types);
    partition.recorder.NoteRelinked(application, former_groups[i]);
    Ledger::CarryOver(application);
    partition.backlog.Rejoin(application);
  }
  partition.reservations.ListAll(1);
  for (const Application* application : applications)
    partition.ledger.Confine(*application);
  partition.backlog.Flush();
}

void DrainAllQueues(Partition& partition) {
  LeaveOut(partition.root, /*under_leaf=*/true);
  PruneBelow(partition, partition.root);
  partition.over_quota.Reset(partition.root, /*enabled=*/false);
}

Queue& AddDynamicQueue(Partition& partition, Queue& parent,
                       absl::string_view name, bool leaf,
                       const QueueSettings* made_from) {
  Queue& queue = AddChild(partition, parent, name, /*config=*/nullptr);
  partition.victim_index.Review(parent);
  queue.leaf = leaf;
  queue.draining = partition.draining;
  if (made_from == nullptr) return queue;
  // A copy, so that the queue does not keep a whole old file alive.
  queue.made_from = std::make_shared<QueueSettings>(*made_from);
  SetSettings(partition, queue, *made_from);
  NamedResource latent = made_from->max;
  CollectTypes(made_from->guaranteed, latent);
  queue.latent_types = partition.types.Intern(latent).value();
  return queue;
}

Queue& EnsureLeaf(Partition& partition, const std::string& path) {
  std::vector<absl::string_view> names = absl::StrSplit(path, '.');
  Queue* at = &partition.root;
  for (size_t i = 1; i < names.size(); ++i) {
    const auto found = at->children.find(names[i]);
    if (found != at->children.end()) {
      at = found->second.get();
      continue;
    }
    const bool leaf = i + 1 == names.size();
    const auto made_from =
        leaf && !IsRecoveryPath(path) ? FindTemplate(*at) : nullptr;
    at = &AddDynamicQueue(partition, *at, names[i], leaf, made_from.get());
  }
  return *at;
}

QueueSettings SettingsWithTags(const Queue& leaf, const QueueTags& tags) {
  QueueSettings settings = leaf.settings;
  if (!TakesTags(leaf)) return settings;
  if (tags.max.has_value() || tags.guaranteed.has_value()) {
    const QueueSettings none;
    const QueueSettings& base = leaf.made_from ? *leaf.made_from : none;
    settings.max = tags.max.value_or(base.max);
    settings.guaranteed = tags.guaranteed.value_or(base.guaranteed);
  }
  settings.max_applications =
      tags.max_applications.value_or(settings.max_applications);
  return settings;
}

void ApplyQueueTags(Partition& partition, Queue& leaf, const QueueTags& tags) {
  if (!TakesTags(leaf)) return;
  SetDynamicSettings(partition, leaf, SettingsWithTags(leaf, tags));
}

void SetDynamicSettings(Partition& partition, Queue& leaf,
                        QueueSettings settings) {
  if (settings == leaf.settings) return;
  const bool count_toggled =
      (settings.max_applications > 0) != (leaf.settings.max_applications > 0);
  SetSettings(partition, leaf, std::move(settings));
  partition.notifier.Notify(LeafLimitsChanged{leaf, count_toggled});
}

void PruneQueue(Partition& partition, Queue& queue) {
  partition.backlog.Flush();
  for (Queue* at = &queue; IsDisposable(*at);) {
    NoteGone(partition, *at);
    Queue* parent = at->parent;
    parent->children.erase(parent->children.find(at->name));
    at = parent;
  }
}

}  // namespace berth
