#include "scheduler/cluster_context.h"

#include <type_traits>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "scheduler/model/input.h"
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

absl::Status ClusterContext::Register(Registration registration, absl::Time now,
                                      Output& out) {
  if (absl::Status fault = CheckRmId(registration.rm); !fault.ok())
    return fault;
  if (Find(registration.rm) == nullptr &&
      managers_.size() == limits::kResourceManagers) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the limit of %d registered resource managers is reached",
        limits::kResourceManagers));
  }
  const std::shared_ptr<const Config> config = registration.config;
  auto manager = std::make_unique<ResourceManager>(
      std::move(registration), options_, journal_, &controls_, now);
  if (absl::Status fault = manager->CheckReload(*config); !fault.ok())
    return fault;
  manager->Reload(config, now, out);
  Install(std::move(manager));
  return absl::OkStatus();
}

void ClusterContext::Install(std::unique_ptr<ResourceManager> manager) {
  // An RM that restarts keeps its place, and with it its bare names in URLs.
  for (std::unique_ptr<ResourceManager>& slot : managers_) {
    if (slot->registration().rm == manager->registration().rm) {
      slot->FlushRuns(SIZE_MAX);
      slot = std::move(manager);
      return;
    }
  }
  managers_.push_back(std::move(manager));
}

StepResult ClusterContext::Step(absl::string_view rm, Input input,
                                absl::Time now, Output& out) {
  journal_.AdvanceTo(now);
  const size_t first = out.replies.size();
  const auto step = [&]<typename T>(T& one) -> StepResult {
    if constexpr (std::is_same_v<T, Registration>) {
      one.rm = std::string(rm);
      return {.fault = Register(std::move(one), now, out)};
    } else if constexpr (std::is_same_v<T, RestoreState>) {
      auto successor = Get(rm).BuildSuccessor(one, now, out);
      if (!successor.ok()) return {.fault = successor.status()};
      if (*successor == nullptr) return {.at_rest = false};
      Install(*std::move(successor));
      return {};
    } else if constexpr (std::is_same_v<T, Control>) {
      SetControl(rm, one, now, out);
      return {};
    } else if constexpr (std::is_same_v<T, NewPools>) {
      options_.pools = one.quotas;
      for (const auto& manager : managers_) manager->SetPools(one);
      return {};
    } else if constexpr (std::is_same_v<T, Unregistration>) {
      Get(rm).FlushRuns(SIZE_MAX);
      std::erase_if(managers_, [gone = &Get(rm)](const auto& manager) {
        return manager.get() == gone;
      });
      return {};
    } else {
      return Get(rm).Step(one, now, out);
    }
  };
  StepResult result = std::visit(step, input);
  CountRejections(out, first, journal_.tally);
  return result;
}

void ClusterContext::SetControl(absl::string_view rm, const Control& control,
                                absl::Time now, Output& out) {
  if (control.terms.has_value()) {
    controls_[control.key] = *control.terms;
  } else {
    controls_.erase(control.key);
  }
  if (ResourceManager* manager = Find(rm)) manager->Step(control, now, out);
}

bool ClusterContext::HasHistory() const {
  return !journal_.runs.empty() || !journal_.lifted.empty() ||
         std::ranges::any_of(managers_, [](const auto& manager) {
           return manager->CountRunNews() > 0;
         });
}

HistoryBatch ClusterContext::TakeHistory(size_t most, absl::Time now) {
  // While older updates are left, applications go on collecting theirs into one
  // each.
  if (journal_.runs.empty()) {
    for (const auto& manager : managers_) manager->FlushRuns(most);
  }
  HistoryBatch batch{.lifted = std::exchange(journal_.lifted, {}),
                     .dropped = journal_.dropped_runs};
  batch.updates.reserve(std::min(most, journal_.runs.size()));
  for (; batch.updates.size() < most && !journal_.runs.empty();
       journal_.runs.pop_front()) {
    journal_.run_bytes -= BytesOf(journal_.runs.front());
    batch.updates.push_back(std::move(journal_.runs.front()));
  }
  batch.left = journal_.runs.size();
  for (const auto& manager : managers_) batch.left += manager->CountRunNews();
  for (const Partition* partition : Partitions())
    batch.lives.push_back({partition->rm, partition->qualified_name,
                           partition->runs.life(), partition->registered, now});
  return batch;
}

bool ClusterContext::HasChanges(absl::string_view rm) const {
  return Get(rm).HasChanges();
}

bool ClusterContext::TakeChanges(absl::string_view rm, absl::Time now,
                                 RecordSink& sink) {
  return Get(rm).TakeChanges(now, sink);
}

absl::Status ClusterContext::CheckReload(absl::string_view rm,
                                         const Config& config) const {
  return Get(rm).CheckReload(config);
}

std::optional<absl::Time> ClusterContext::NextDeadline(
    absl::string_view rm) const {
  const absl::Time next = Get(rm).NextDeadline();
  if (next == absl::InfiniteFuture()) return std::nullopt;
  return next;
}

PredicateProgress ClusterContext::PredicateProgressOf(
    absl::string_view rm) const {
  const RmShared& shared = Get(rm).shared();
  return {.asked = shared.last_asked, .answered = shared.last_answered};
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

std::vector<const Partition*> ClusterContext::Partitions() const {
  std::vector<const Partition*> all;
  for (const auto& manager : managers_) {
    const std::vector<const Partition*> own = manager->Partitions();
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::vector<const Partition*> ClusterContext::Partitions(
    absl::string_view rm) const {
  return Get(rm).Partitions();
}

const Partition* ClusterContext::FindPartition(absl::string_view name) const {
  for (const auto& manager : managers_) {
    const Partition* found = manager->FindPartition(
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
