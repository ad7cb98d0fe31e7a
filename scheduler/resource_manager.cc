#include "scheduler/resource_manager.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/config/duration.h"
#include "core/text.h"
#include "scheduler/apply/controls.h"
#include "scheduler/apply/decide.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/look_ahead.h"
#include "scheduler/apply/predicates/predicate_calls.h"
#include "scheduler/apply/queue_tree.h"
#include "scheduler/apply/releases.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

// So that an autoscaler hears of an ask within about a second.
constexpr absl::Duration kUnschedulableDelay = absl::Milliseconds(900);
constexpr uint32_t kEventsPerBatch = 1000;

std::string Unknown(absl::string_view partition) {
  return absl::StrFormat("partition %s is unknown", Quoted(partition));
}

// A shim that was not told would never add them again.
void RejectNodes(const Partition& partition, Output& out) {
  std::vector<std::string> ids = NodeIds(partition);
  std::ranges::sort(ids);
  for (std::string& id : ids) {
    out.replies.emplace_back(NodeRejected{
        .id = std::move(id),
        .reason = absl::StrFormat("partition %s was removed",
                                  Quoted(partition.qualified_name))});
  }
}

void SetDraining(Partition& partition, bool draining, absl::Time now) {
  partition.changes.Note(partition);
  if (std::exchange(partition.draining, draining) != draining) {
    partition.state_since = now;
  }
}

}  // namespace

ClusterContext::ResourceManager::ResourceManager(Registration registration,
                                                 SchedulerOptions options,
                                                 Journal& journal,
                                                 Controls* controls,
                                                 absl::Time now)
    : registration_(std::move(registration)),
      options_(std::move(options)),
      journal_(journal),
      controls_(controls),
      registered_(now) {
  shared_.offers = registration_.offers;
  shared_.record_ids.enabled = shared_.offers.checkpoints;
  ReadExtraConfig();
}

ClusterContext::ResourceManager::~ResourceManager() = default;

Partition& ClusterContext::ResourceManager::AddPartition(
    const std::string& name, absl::Time now) {
  auto partition = std::make_unique<Partition>(options_, shared_, journal_);
  partition->rm = registration_.rm;
  partition->name = name;
  partition->qualified_name = absl::StrCat("[", registration_.rm, "]", name);
  partition->number = ++partitions_made_;
  partition->registered = registered_;
  partition->state_since = now;
  std::unique_ptr<Partition>& slot = partitions_[partition->qualified_name];
  slot = std::move(partition);
  return *slot;
}

StepResult ClusterContext::ResourceManager::Step(NewExtraConfig& input,
                                                 absl::Time /*now*/,
                                                 Output& /*out*/) {
  registration_.extra_config = std::move(input.extra_config);
  ReadExtraConfig();
  return {};
}

void ClusterContext::ResourceManager::ReadExtraConfig() {
  const std::string* interval =
      FindTag(registration_.extra_config, "predicates.retryInterval");
  shared_.refusals_stand =
      interval == nullptr ? std::nullopt : ParseGoDuration(*interval);
  if (shared_.refusals_stand <= absl::Seconds(1))
    shared_.refusals_stand.reset();

  if (!shared_.offers.events) return;
  const std::string* text =
      FindTag(registration_.extra_config, "event.requestCapacity");
  uint32_t capacity = 0;
  if (text == nullptr || !absl::SimpleAtoi(*text, &capacity))
    capacity = kEventsPerBatch;
  shared_.feed.set_capacity(capacity);
}

absl::Status ClusterContext::ResourceManager::CheckReload(
    const Config& config) {
  for (const PartitionConfig& wanted : config.partitions) {
    Partition* partition =
        FindPartition(absl::StrCat("[", registration_.rm, "]", wanted.name));
    TypeTable fresh;
    const absl::Status fault =
        InternTypes(wanted, partition != nullptr ? partition->types : fresh)
            .status();
    if (!fault.ok()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "partition %s: %s", Quoted(wanted.name), fault.message()));
    }
  }
  return absl::OkStatus();
}

void ClusterContext::ResourceManager::Reload(
    std::shared_ptr<const Config> config, absl::Time now, Output& out) {
  absl::flat_hash_set<const Partition*> named;
  for (const PartitionConfig& wanted : config->partitions) {
    Partition* partition =
        FindPartition(absl::StrCat("[", registration_.rm, "]", wanted.name));
    if (partition == nullptr) partition = &AddPartition(wanted.name, now);
    SetDraining(*partition, false, now);
    Configure(*partition, {config, &wanted});
    if (partition->controls == nullptr && controls_ != nullptr)
      AttachControls({*partition, now, out}, *controls_);
    named.insert(partition);
  }
  for (const auto& [name, partition] : partitions_) {
    if (named.contains(partition.get())) continue;
    SetDraining(*partition, true, now);
    DrainAllQueues(*partition);
  }
  registration_.config = std::move(config);
  NoteEvent(now);
  DropDrainedPartitions(out);
}

StepResult ClusterContext::ResourceManager::Step(NewQueues& input,
                                                 absl::Time now, Output& out) {
  if (input.config == registration_.config) return {};
  absl::Status fault = CheckReload(*input.config);
  if (fault.ok()) Reload(std::move(input.config), now, out);
  return {.fault = std::move(fault)};
}

StepResult ClusterContext::ResourceManager::Step(UsageSampling& input,
                                                 absl::Time /*now*/,
                                                 Output& out) {
  for (const auto& [name, partition] : partitions_) {
    UsageSample& sample =
        out.usage_samples.emplace_back(partition->meter.TakeSample(input.all));
    sample.cluster = name;
    sample.partition = partition->name;
  }
  return {};
}

StepResult ClusterContext::ResourceManager::Step(NewUsageHistory& input,
                                                 absl::Time /*now*/,
                                                 Output& /*out*/) {
  Partition* partition = FindPartition(input.partition);
  if (partition != nullptr &&
      partition->history_order.Set(std::move(input.history)))
    partition->backlog.NoteNewUsageHistory();
  return {};
}

void ClusterContext::ResourceManager::Apply(AllocationUpdate& update,
                                            absl::Time now, Output& out) {
  for (AllocationEntry& entry : update.allocations) {
    if (Partition* partition = FindPartition(entry.partition)) {
      LookAhead(*partition, update.allocations, entry);
      HandleAllocation({*partition, now, out}, std::move(entry));
    } else {
      out.replies.emplace_back(RejectionOf(entry, Unknown(entry.partition)));
    }
  }
  for (const ReleaseEntry& entry : update.releases) {
    if (Partition* partition = FindPartition(entry.partition)) {
      LookAhead(*partition, update.releases, entry);
      HandleRelease({*partition, now, out}, entry);
    } else {
      out.replies.emplace_back(AllocationRejected{
          .application = entry.application,
          .key = entry.key,
          .reason = Unknown(entry.partition),
          .dialect =
              entry.pending_only ? Dialect::kAsks : Dialect::kAllocations});
    }
  }
}

void ClusterContext::ResourceManager::Apply(ApplicationUpdate& update,
                                            absl::Time now, Output& out) {
  for (NewApplication& entry : update.added) {
    if (Partition* partition = FindPartition(entry.partition)) {
      HandleNewApplication({*partition, now, out}, std::move(entry));
    } else {
      out.replies.emplace_back(ApplicationRejected{
          .id = entry.id, .reason = Unknown(entry.partition)});
    }
  }
  for (const RemovedApplication& entry : update.removed) {
    if (Partition* partition = FindPartition(entry.partition)) {
      HandleRemovedApplication({*partition, now, out}, entry);
    } else {
      out.replies.emplace_back(ApplicationRejected{
          .id = entry.id, .reason = Unknown(entry.partition)});
    }
  }
}

void ClusterContext::ResourceManager::Apply(NodeUpdate& update, absl::Time now,
                                            Output& out) {
  for (NodeEntry& entry : update.nodes) {
    if (Partition* partition = FindPartition(entry.partition)) {
      HandleNode({*partition, now, out}, std::move(entry));
    } else {
      out.replies.emplace_back(
          NodeRejected{.id = entry.id, .reason = Unknown(entry.partition)});
    }
  }
  // Now, rather than when an ask is waiting for it.
  for (const auto& entry : partitions_) entry.second->node_index.tree();
}

void ClusterContext::ResourceManager::Apply(UserResolved& answer,
                                            absl::Time now, Output& out) {
  for (const auto& entry : partitions_) {
    HandleUserResolved({*entry.second, now, out}, answer);
  }
}

void ClusterContext::ResourceManager::Apply(ShimAnswers& answers,
                                            absl::Time now, Output& out) {
  for (const ShimAnswer& answer : answers.answers) {
    if (answer.id != shared_.last_answered + 1 ||
        answer.id > shared_.last_asked)
      continue;
    for (const auto& entry : partitions_) {
      if (HandleAnswer({*entry.second, now, out}, answer)) break;
    }
    // No partition has a question that was open at a restore, or whose
    // partition has gone.
    shared_.last_answered = answer.id;
  }
}

void ClusterContext::ResourceManager::Apply(TokenAnswer& answer, absl::Time now,
                                            Output& out) {
  for (const auto& entry : partitions_)
    HandleTokenAnswer({*entry.second, now, out}, answer);
}

void ClusterContext::ResourceManager::Apply(TokensFreed& freed,
                                            absl::Time /*now*/,
                                            Output& /*out*/) {
  for (const auto& entry : partitions_) entry.second->tokens.NoteFreed(freed);
}

void ClusterContext::ResourceManager::Apply(const Control& control,
                                            absl::Time now, Output& out) {
  Partition* partition = FindPartition(control.key.partition);
  if (partition == nullptr) return;
  partition->recorder.NoteControl(control);
  ApplyControl({*partition, now, out}, control.key);
  // It may have ended while the control was being stored.
  if (control.key.kind >= ControlKind::kHold && control.terms.has_value() &&
      partition->FindApplication(control.key.name) == nullptr)
    LiftControlsOf(*partition, control.key.name);
}

void ClusterContext::ResourceManager::SetPools(const NewPools& pools) {
  options_.pools = pools.quotas;
  for (const auto& entry : partitions_)
    entry.second->options.pools = pools.quotas;
  if (restoration_ != nullptr) restoration_->successor->SetPools(pools);
}

size_t ClusterContext::ResourceManager::CountRunNews() const {
  size_t count = 0;
  for (const auto& entry : partitions_) count += entry.second->runs.size();
  return count;
}

void ClusterContext::ResourceManager::FlushRuns(size_t most) {
  for (const auto& entry : partitions_) entry.second->runs.Flush(most);
}

void ClusterContext::ResourceManager::NoteEvent(absl::Time now) {
  if (!shared_.offers.scheduling_states) return;
  for (const auto& [name, partition] : partitions_) {
    absl::Time& at = partition->report_unschedulable_at;
    at = std::min(at, now + kUnschedulableDelay);
  }
}

StepResult ClusterContext::ResourceManager::Step(AnswersAbandoned& /*input*/,
                                                 absl::Time now,
                                                 Output& /*out*/) {
  Output unheard;
  for (const auto& [name, partition] : partitions_) {
    AbandonPredicateCalls({*partition, now, unheard});
    partition->backlog.Flush();
  }
  shared_.last_answered = shared_.last_asked;
  // The shim may have taken those placements, so their tokens lapse instead.
  shared_.token_requests.clear();
  return {};
}

void ClusterContext::ResourceManager::Finish(Output& out) {
  for (const auto& entry : partitions_) entry.second->backlog.Flush();
  DropDrainedPartitions(out);
  for (TokenRequest& request : shared_.token_requests)
    out.token_requests.push_back(std::move(request));
  shared_.token_requests.clear();
}

StepResult ClusterContext::ResourceManager::Step(DecideNow& input,
                                                 absl::Time now, Output& out) {
  bool at_rest = true;
  for (const auto& entry : partitions_) {
    at_rest &= Decide({*entry.second, now, out}, input.steps);
  }
  if (shared_.feed.NextDeadline() <= now)
    out.replies.emplace_back(EventBatch{shared_.feed.Take()});
  Finish(out);
  return {.at_rest = at_rest};
}

absl::Time ClusterContext::ResourceManager::NextDeadline() const {
  absl::Time next = shared_.feed.NextDeadline();
  for (const auto& entry : partitions_) {
    next = std::min(next, berth::NextDeadline(*entry.second));
  }
  return next;
}

void ClusterContext::ResourceManager::DropDrainedPartitions(Output& out) {
  absl::erase_if(partitions_, [&](const auto& entry) {
    Partition& partition = *entry.second;
    // Only what has a record may keep it, or a restore would drop it sooner.
    const bool goes = partition.draining && partition.applications.empty() &&
                      partition.user_look_ups.empty() &&
                      partition.waiting_replays.empty() &&
                      partition.predicates.Orphans().empty();
    if (goes) {
      RejectNodes(partition, out);
      partition.tokens.ReleaseAll();
      shared_.nodes -= static_cast<int64_t>(partition.nodes.size());
      shared_.placed -= static_cast<int64_t>(partition.foreign.size());
    }
    return goes;
  });
}

std::vector<const Partition*> ClusterContext::ResourceManager::Partitions()
    const {
  std::vector<const Partition*> all;
  all.reserve(partitions_.size());
  for (const auto& entry : partitions_) all.push_back(entry.second.get());
  return all;
}

Partition* ClusterContext::ResourceManager::FindPartition(
    absl::string_view qualified_name) const {
  // Mostly there is one, and comparing for equality is quicker than for order.
  if (!partitions_.empty() && partitions_.begin()->first == qualified_name)
    return partitions_.begin()->second.get();
  const auto found =
      qualified_name.empty() || qualified_name.front() != '['
          ? partitions_.find(QualifyPartition(registration_.rm, qualified_name))
          : partitions_.find(qualified_name);
  return found == partitions_.end() ? nullptr : found->second.get();
}

}  // namespace berth
