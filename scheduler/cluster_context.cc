#include "scheduler/cluster_context.h"

#include <utility>
#include <variant>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/limits.h"
#include "scheduler/entry_checks.h"
#include "scheduler/resource_manager.h"

namespace berth {
namespace {

// Of the replies from `first` on.
void CountRejections(const Output& out, size_t first, ClusterTally& tally) {
  for (size_t i = first; i < out.replies.size(); ++i) {
    const Reply& reply = out.replies[i];
    if (std::holds_alternative<AllocationRejected>(reply))
      ++tally.rejected_allocations;
    if (std::holds_alternative<NodeRejected>(reply)) ++tally.rejected_nodes;
  }
}

}  // namespace

ClusterContext::ClusterContext(SchedulerOptions options)
    : options_(std::move(options)) {}
ClusterContext::~ClusterContext() = default;

absl::Status ClusterContext::Register(Registration registration,
                                      absl::Time now) {
  if (absl::Status fault = CheckRmId(registration.rm); !fault.ok())
    return fault;
  const ResourceManager* known = Find(registration.rm);
  if (known == nullptr && managers_.size() == limits::kResourceManagers) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the limit of %d registered resource managers is reached",
        limits::kResourceManagers));
  }
  const std::shared_ptr<const Config> config = registration.config;
  auto manager = std::make_unique<ResourceManager>(std::move(registration),
                                                   options_, journal_, now);
  if (absl::Status fault = manager->CheckReload(*config); !fault.ok())
    return fault;
  journal_.AdvanceTo(now);
  manager->Reload(config, now);

  // An RM that restarts keeps its place, and with it its bare names in URLs.
  for (std::unique_ptr<ResourceManager>& slot : managers_) {
    if (slot.get() == known) {
      slot = std::move(manager);
      return absl::OkStatus();
    }
  }
  managers_.push_back(std::move(manager));
  return absl::OkStatus();
}

void ClusterContext::Unregister(absl::string_view rm) {
  const ResourceManager* gone = &Get(rm);
  std::erase_if(managers_, [&](const auto& one) { return one.get() == gone; });
}

absl::Status ClusterContext::Reload(absl::string_view rm,
                                    std::shared_ptr<const Config> config,
                                    absl::Time now) {
  ResourceManager& manager = Get(rm);
  if (config == manager.registration().config) return absl::OkStatus();
  absl::Status fault = manager.CheckReload(*config);
  journal_.AdvanceTo(now);
  if (fault.ok()) manager.Reload(std::move(config), now);
  return fault;
}

absl::Status ClusterContext::CheckReload(absl::string_view rm,
                                         const Config& config) {
  return Get(rm).CheckReload(config);
}

void ClusterContext::SetExtraConfig(absl::string_view rm, Tags extra_config) {
  Get(rm).SetExtraConfig(std::move(extra_config));
}

void ClusterContext::Apply(absl::string_view rm, RmEvent event, absl::Time now,
                           Output& out) {
  ResourceManager& manager = Get(rm);
  journal_.AdvanceTo(now);
  const size_t first = out.replies.size();
  std::visit([&](auto& update) { manager.Apply(update, now, out); }, event);
  CountRejections(out, first, journal_.tally);
  manager.NoteEvent(now);
  manager.Finish(out);
}

bool ClusterContext::Schedule(absl::string_view rm, absl::Time now, Output& out,
                              int64_t steps) {
  ResourceManager& manager = Get(rm);
  journal_.AdvanceTo(now);
  const size_t first = out.replies.size();
  const bool at_rest = manager.Schedule(now, out, steps);
  CountRejections(out, first, journal_.tally);
  manager.Finish(out);
  return at_rest;
}

std::optional<absl::Time> ClusterContext::NextDeadline(
    absl::string_view rm) const {
  const absl::Time next = Get(rm).NextDeadline();
  if (next == absl::InfiniteFuture()) return std::nullopt;
  return next;
}

Dialogue ClusterContext::DialogueOf(absl::string_view rm) const {
  const RmShared& shared = Get(rm).shared();
  return {.asked = shared.last_asked, .answered = shared.last_answered};
}

void ClusterContext::Abandon(absl::string_view rm, absl::Time now) {
  journal_.AdvanceTo(now);
  Get(rm).Abandon(now);
}

std::vector<UsageSample> ClusterContext::TakeUsageSamples(absl::string_view rm,
                                                          absl::Time now,
                                                          bool all) {
  journal_.AdvanceTo(now);
  std::vector<UsageSample> samples;
  for (Partition* partition : Partitions(rm))
    samples.push_back(partition->meter.TakeSample(journal_.now, all));
  return samples;
}

void ClusterContext::SetUsageHistory(absl::string_view cluster,
                                     UsageHistory history) {
  Partition* partition = FindPartition(cluster);
  if (partition != nullptr && partition->standings.Set(std::move(history)))
    partition->backlog.NoteNewStandings();
}

std::vector<const Registration*> ClusterContext::Registrations() const {
  std::vector<const Registration*> all;
  all.reserve(managers_.size());
  for (const auto& manager : managers_) all.push_back(&manager->registration());
  return all;
}

const Registration* ClusterContext::FindRegistration(
    absl::string_view rm) const {
  ResourceManager* manager = Find(rm);
  return manager == nullptr ? nullptr : &manager->registration();
}

std::vector<Partition*> ClusterContext::Partitions() {
  std::vector<Partition*> all;
  for (const auto& manager : managers_) {
    const std::vector<Partition*> own = manager->Partitions();
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::vector<Partition*> ClusterContext::Partitions(absl::string_view rm) {
  return Get(rm).Partitions();
}

Partition* ClusterContext::FindPartition(absl::string_view name) {
  for (const auto& manager : managers_) {
    Partition* found = manager->FindPartition(
        QualifyPartition(manager->registration().rm, name));
    if (found != nullptr) return found;
  }
  return nullptr;
}

ClusterContext::ResourceManager* ClusterContext::Find(
    absl::string_view rm) const {
  for (const auto& manager : managers_) {
    if (manager->registration().rm == rm) return manager.get();
  }
  return nullptr;
}

ClusterContext::ResourceManager& ClusterContext::Get(
    absl::string_view rm) const {
  ResourceManager* manager = Find(rm);
  BERTH_CHECK(manager != nullptr);
  return *manager;
}

}  // namespace berth
