#include "tests/soak/digest.h"

#include <algorithm>
#include <optional>
#include <type_traits>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/checkpoint.h"

namespace berth::soak {
namespace {

class Describer {
 public:
  Describer(const Partition& partition, Digest& digest, bool with_lines)
      : partition_(partition), digest_(digest), with_lines_(with_lines) {}

  void Run() {
    const PartitionConfig& config = *partition_.config;
    Line("partition", partition_.name, partition_.draining,
         partition_.state_since, partition_.arrivals, config.node_sort.policy,
         config.preemption_enabled, config.quota_preemption_enabled,
         partition_.queue_count);
    const RmShared& shared = partition_.shared;
    Line("counts", shared.waiting_entries, shared.nodes, shared.applications,
         shared.placed, shared.pending, shared.last_asked,
         shared.last_answered);
    ForEachQueue(partition_.root, [&](const Queue& queue) { Describe(queue); });
    for (const auto& [id, node] : partition_.nodes) {
      Line("node", id, node->schedulable, node->attributes, *node->capacity,
           *node->reported_occupied, node->occupied, node->room.free(),
           node->room.leaving(), node->room.promised(), node->overdue);
    }
    for (const auto& [id, application] : partition_.applications)
      Describe(*application);
    for (const Allocation* one : partition_.foreign.All()) Describe(*one);
    std::ranges::sort(reservations_, {}, &Reservation::number);
    for (size_t place = 0; place < reservations_.size(); ++place)
      Describe(*reservations_[place], place);
    for (const OrphanRecord* orphan : partition_.predicates.Orphans()) {
      Line("orphan", orphan->application, orphan->key, orphan->id,
           orphan->arrival, orphan->superseded, orphan->seat.proposal,
           orphan->seat.index, orphan->seat.members);
    }
    DescribeWhatWaits();
  }

 private:
  // Each value becomes a number or a string.
  static absl::string_view Word(absl::string_view text) { return text; }
  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  static int64_t Word(T value) {
    return static_cast<int64_t>(value);
  }
  static int64_t Word(absl::Time time) { return absl::ToUnixNanos(time); }
  static int64_t Word(absl::Duration duration) {
    return absl::ToInt64Nanoseconds(duration);
  }
  template <typename T>
  static int64_t Word(const std::optional<T>& value) {
    return value.has_value() ? Word(*value) : -1;
  }
  static uint64_t Word(const Tags& tags) { return absl::HashOf(tags); }
  static uint64_t Word(const std::vector<std::string>& names) {
    return absl::HashOf(names);
  }
  // In decimal, that is cores, memory and GPUs, each plus 1.
  static uint64_t Digits(absl::string_view type, int64_t amount) {
    return static_cast<uint64_t>(amount + 1) * (type[0] == 'v'   ? 1'000'000
                                                : type[0] == 'm' ? 1000
                                                                 : 1);
  }
  static uint64_t Word(const NamedResource& named) {
    uint64_t digits = 0;
    for (const auto& [type, amount] : named) digits += Digits(type, amount);
    return digits;
  }
  uint64_t Word(const Resource& resource) const {
    uint64_t digits = 0;
    for (const auto& [type, amount] : resource)
      digits += Digits(partition_.types.name(type), amount);
    return digits;
  }
  uint64_t Word(const Room& room) const {
    uint64_t digits = Word(room.amounts());
    for (const int64_t amount : room.devices())
      digits = 100 * digits + static_cast<uint64_t>(amount);
    return digits;
  }

  template <typename... Values>
  void Line(absl::string_view kind, const Values&... values) {
    // A sum, so that the order of lines does not matter.
    digest_.hash += absl::HashOf(partition_.name, kind, Word(values)...);
    if (!with_lines_) return;
    std::string& line =
        digest_.lines.emplace_back(absl::StrCat(partition_.name, " ", kind));
    (absl::StrAppend(&line, " ", Word(values)), ...);
  }

  void Describe(const std::string& path, const char* role,
                const QueueSettings& settings) {
    const QueuePolicy& policy = settings.policy;
    Line(role, path, settings.guaranteed, settings.max,
         settings.max_applications, settings.properties.size(), policy.sort,
         policy.priority_first, policy.priority_fence, policy.priority_offset,
         policy.preemption, policy.preemption_delay,
         policy.quota_preemption_delay, policy.order_by_history,
         policy.time_limit, policy.patience, policy.share_by_user,
         policy.preempts_within, policy.scavenger, policy.min_runtime);
  }

  void Describe(const Queue& queue) {
    Line("queue", queue.path, queue.leaf, queue.draining,
         queue.config != nullptr, *queue.guaranteed, queue.max(),
         queue.allocated, queue.pending, queue.running, queue.preempting,
         queue.leaving, queue.promised, queue.preemption.over_since);
    Describe(queue.path, "settings", queue.settings);
    if (queue.made_from != nullptr)
      Describe(queue.path, "made from", *queue.made_from);
    for (const auto& [name, account] : queue.accounts) {
      Line("account", queue.path, account.kind, account.name, *account.max,
           account.allocated, account.leaving, account.promised,
           account.running, account.members);
    }
    const QueueConfig* config = queue.config.get();
    if (config == nullptr) return;
    Line("access", queue.path, config->submit_acl.everyone,
         config->submit_acl.users.size(), config->submit_acl.groups.size());
    if (config->child_template.has_value())
      Describe(queue.path, "template", *config->child_template);
    for (const auto* limits : {&config->user_limits, &config->group_limits}) {
      for (const LimitConfig& limit : *limits)
        Line("limit", queue.path, limits == &config->user_limits, limit.name,
             limit.max_resources, limit.max_applications);
    }
  }

  void Describe(const Application& one) {
    Line("application", one.id, one.queue->path, one.submitter.user,
         one.submitter.groups, one.arrival, one.submitted,
         one.stated_times.expected, one.stated_times.limit,
         one.placeholder_timeout, one.initial_age, one.hard_gang,
         one.stops_whole, one.state, one.state_since, one.first_running,
         one.closing, *one.peak, one.started, one.counted, one.promises);
    if (one.locality != nullptr)
      Line("levels", one.id, one.locality->required, one.locality->preferred,
           one.locality->members.size());
    if (one.replayed.has_value()) Line("replayed", one.id, **one.replayed);
    for (const StateChange& change : one.state_log)
      Line("state", one.id, change.state, change.time);
    int list = 0;
    for (const auto* history :
         {&one.history, &one.preempted_history, &one.placeholder_history}) {
      for (const auto& [kind, amounts] : *history)
        Line("history", one.id, list, kind, *amounts);
      ++list;
    }
    if (const Gang* gang = one.gang.get()) {
      Line("gang", one.id, *gang->wanted, gang->was_placed, gang->was_replayed,
           gang->deadline);
      for (const auto& [name, group] : gang->task_groups) {
        Line("task group", one.id, name, group.tally.size != nullptr,
             group.tally.count, group.tally.replaced, group.tally.timed_out,
             group.idle.size(), group.holds_asks,
             group.run_time.has_value() ? group.run_time->expected : -1);
      }
    }
    for (const Allocation* allocation : one.allocations.All())
      Describe(*allocation);
    for (const AskGroup* group : one.groups.Elements()) {
      if (group->reservation != nullptr)
        reservations_.push_back(group->reservation);
    }
  }

  void Describe(const Allocation& one) {
    const Terms& terms = one.shape->terms;
    const RunTime& run_time = one.run_time;
    Line("ask", one.arrival, one.key, one.rare->id,
         one.application == nullptr ? 0 : one.application->arrival,
         *one.shape->named, terms.selector, terms.required_node, terms.priority,
         terms.may_preempt,
         terms.scope.needs.empty() ? "" : terms.scope.needs.front().pool,
         terms.scope.project, terms.scope.domain, one.created, one.remaining,
         one.dialect, one.foreign, one.traits.placeholder,
         one.traits.originator, one.traits.allow_preempt_self,
         run_time.expected, run_time.guessed, run_time.limit,
         one.told.unschedulable, one.has_token, one.devices);
    if (one.details != nullptr)
      Line("details", one.arrival, one.details->task_group, one.details->tags,
           one.details->started);
    if (one.partner != nullptr)
      Line("partner", one.arrival, one.partner->arrival,
           one.destination != nullptr ? one.destination->id : "");
    if (!one.placed()) return;
    Line("placed", one.arrival, one.node->id, one.placed_at, run_time.started,
         run_time.stopping_since, one.rare->due, one.departure,
         one.replaced_placeholder, one.devices_guessed, one.held, one.unwanted,
         one.application != nullptr &&
             one.application->allocations.FindKeyed(one.key) == &one);
    if (one.held != Held::kForShim) return;
    const ProposalSeat seat = partition_.predicates.SeatOf(one);
    Line("seat", one.arrival, seat.proposal, seat.index, seat.members,
         seat.released);
  }

  void Describe(const Reservation& one, size_t place) {
    const Booking& booking = one.booking;
    Line("reservation", place, one.group->first().arrival, one.reason, one.size,
         one.waits_until, one.turn.priority, one.since, booking.made_at,
         booking.start, booking.deadline, booking.horizon);
    for (size_t i = 0; i < one.placements.size(); ++i)
      Line("reserved", place, i, one.placements[i].node->id,
           one.placements[i].devices);
  }

  void Describe(const AllocationEntry& entry, int place) {
    Line("entry", place, entry.partition, entry.application, entry.key,
         entry.id, entry.node, *entry.size,
         entry.details != nullptr ? entry.details->tags : Tags(), entry.created,
         entry.traits.priority, entry.traits.placeholder, entry.count,
         entry.dialect, entry.foreign, entry.echo, entry.request);
  }

  void Describe(const ReleaseEntry& entry, int place) {
    Line("release", place, entry.application, entry.key, entry.id,
         entry.termination, entry.pending_only, entry.take_back);
  }

  void DescribeWhatWaits() {
    int place = 0;
    for (const auto& [number, replay] : partition_.waiting_replays.all()) {
      Describe(replay.entry, --place);
      Line("patience", place, replay.deadline);
    }
    for (const auto& [id, waiting] : partition_.user_look_ups.all()) {
      const NewApplication& entry = waiting.application;
      Line("look-up", id, entry.queue, entry.submitter.user, entry.tags,
           entry.forced, entry.queue_tags.max.value_or(NamedResource()),
           entry.gang.placeholder_ask, entry.gang.timeout, entry.gang.hard);
      place = 0;
      for (const DeferredRecord& deferred : waiting.deferred)
        std::visit([&](const auto& one) { Describe(one, ++place); },
                   deferred.entry);
    }
  }

  const Partition& partition_;
  Digest& digest_;
  const bool with_lines_;
  std::vector<const Reservation*> reservations_;
};

}  // namespace

Digest DigestOf(const ClusterContext& cluster, const std::string& rm,
                bool with_lines) {
  Digest digest;
  for (const Partition* partition : cluster.Partitions(rm))
    Describer(*partition, digest, with_lines).Run();
  std::ranges::sort(digest.lines);
  return digest;
}

}  // namespace berth::soak
