// The half of the Recorder that follows where work can run: nodes, queues and
// their limits.

#include "absl/container/flat_hash_map.h"
#include "scheduler/books/recorder.h"

namespace berth {

void Recorder::Add(EventKind kind, const EventNames<absl::string_view>& names,
                   const NamedResource& amount) {
  if (!journal_.events.enabled()) return;
  Add(kind, names, std::make_shared<const NamedResource>(amount));
}

void Recorder::Add(EventKind kind, const EventNames<absl::string_view>& names,
                   const Resource& amount) {
  if (!journal_.events.enabled()) return;
  Add(kind, names, std::make_shared<const NamedResource>(types_.Named(amount)));
}

void Recorder::NoteNode(const Node& node, int sign) {
  if (sign < 0) {
    ++journal_.tally.decommissioned_nodes;
    Add(EventKind::kNodeRemoved, {node.id}, *node.capacity);
    return;
  }
  Add(EventKind::kNodeAdded, {node.id}, *node.capacity);
  if (!node.schedulable) NoteSchedulable(node);
  NoteAmounts(node, *node.capacity, {});
}

void Recorder::NoteControl(const Control& control) {
  const ControlKind kind = control.key.kind;
  const std::string text =
      control.terms.has_value()        ? Describe(kind, *control.terms)
      : kind == ControlKind::kPriority ? "back at its own priority"
                                       : "no longer " + Describe(kind, {});
  Add(kind == ControlKind::kCordon  ? EventKind::kNodeControlled
      : kind == ControlKind::kPause ? EventKind::kQueueControlled
                                    : EventKind::kApplicationControlled,
      {control.key.name, {}, text});
}

void Recorder::NoteSchedulable(const Node& node) {
  Add(node.schedulable ? EventKind::kNodeResumed : EventKind::kNodeDrained,
      {node.id});
}

void Recorder::NoteAmounts(const Node& node, const Resource& capacity,
                           const Resource& occupied) {
  if (*node.capacity != capacity)
    Add(EventKind::kNodeCapacity, {node.id}, *node.capacity);
  if (node.occupied != occupied)
    Add(EventKind::kNodeOccupied, {node.id}, node.occupied);
}

void Recorder::NoteNewQueue(const Queue& queue, EventKind kind) {
  Add(kind, {queue.path});
}

void Recorder::NoteQueueGone(const Queue& queue) {
  CompareLimits(queue, nullptr);
  Add(queue.config != nullptr ? EventKind::kQueueRemoved
                              : EventKind::kDynamicQueueRemoved,
      {queue.path});
}

void Recorder::NoteConfig(const Queue& queue, const QueueConfig& config) {
  if (queue.leaf == config.parent) {
    Add(config.parent ? EventKind::kQueueIsParent : EventKind::kQueueIsLeaf,
        {queue.path});
  }
  CompareLimits(queue, &config);
}

void Recorder::NoteSettings(const Queue& queue, const QueueSettings& settings) {
  if (settings.max != queue.settings.max)
    Add(EventKind::kQueueMaximum, {queue.path}, settings.max);
  if (settings.guaranteed != queue.settings.guaranteed)
    Add(EventKind::kQueueGuarantee, {queue.path}, settings.guaranteed);
}

void Recorder::CompareLimits(const Queue& queue, const QueueConfig* wanted) {
  if (!journal_.events.enabled()) return;
  using Limits = std::vector<LimitConfig>;
  const Limits none;
  const auto compare = [&](Limits QueueConfig::* list, EventKind set,
                           EventKind removed) {
    const Limits& before =
        queue.config != nullptr ? (*queue.config).*list : none;
    absl::flat_hash_map<absl::string_view, const LimitConfig*> left;
    for (const LimitConfig& limit : before) left.emplace(limit.name, &limit);
    for (const LimitConfig& limit : wanted != nullptr ? wanted->*list : none) {
      const auto former = left.extract(limit.name);
      if (former.empty() || *former.mapped() != limit)
        Add(set, {limit.name, queue.path}, limit.max_resources);
    }
    for (const LimitConfig& limit : before) {
      if (left.contains(limit.name)) Add(removed, {limit.name, queue.path});
    }
  };
  compare(&QueueConfig::user_limits, EventKind::kUserLimitSet,
          EventKind::kUserLimitRemoved);
  compare(&QueueConfig::group_limits, EventKind::kGroupLimitSet,
          EventKind::kGroupLimitRemoved);
}

}  // namespace berth
