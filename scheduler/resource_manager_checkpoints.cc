#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "scheduler/apply/controls.h"
#include "scheduler/checkpoint/restore.h"
#include "scheduler/checkpoint/write.h"
#include "scheduler/resource_manager.h"

namespace berth {

bool ClusterContext::ResourceManager::HasChanges() const {
  return !shared_.record_ids.erased.empty() ||
         std::ranges::any_of(partitions_, [](const auto& entry) {
           return !entry.second->changes.empty();
         });
}

bool ClusterContext::ResourceManager::TakeChanges(absl::Time now,
                                                  RecordSink& sink) {
  RecordIds& ids = shared_.record_ids;
  for (; !ids.erased.empty(); ids.erased.pop_back()) {
    if (sink.full()) return false;
    sink.Erase(ids.erased.back());
  }
  for (const auto& entry : partitions_) {
    if (!WriteChanges(*entry.second, sink)) return false;
  }
  const RmRecord record{.written = now,
                        .last_asked = shared_.last_asked,
                        .last_answered = shared_.last_answered,
                        .records = ids.live};
  sink.Put(RecordIds::kOfRm, 0, &record);
  return true;
}

absl::StatusOr<bool> ClusterContext::ResourceManager::RestoreSome(
    Restoration& restoration, int64_t steps) {
  for (std::optional<PartitionRestorer>& restorer = restoration.restorer;;) {
    if (restorer.has_value()) {
      absl::StatusOr<bool> whole = restorer->Advance(steps);
      if (!whole.ok() || !*whole) return whole;
    }
    if (restoration.next == restoration.checkpoint->partitions.end())
      return true;
    PartitionCheckpoint& records = restoration.next++->second;
    if (records.own.size() != 1)
      return absl::InvalidArgumentError(
          "a partition has no record of its own, or several");
    const std::string& name = records.own.front().name;
    if (name.empty() || name.size() > limits::kNameBytes ||
        FindPartition(absl::StrCat("[", registration_.rm, "]", name)) !=
            nullptr)
      return Contradiction("partition", name,
                           "it comes twice, or its name is malformed");
    restorer.emplace(AddPartition(name, restoration.began), records,
                     restoration.began, restoration.out);
  }
}

absl::StatusOr<std::unique_ptr<ClusterContext::ResourceManager>>
ClusterContext::ResourceManager::BuildSuccessor(RestoreState& input,
                                                absl::Time now, Output& out) {
  if (input.checkpoint != nullptr) {
    restoration_ = std::make_unique<Restoration>();
    restoration_->checkpoint = std::move(input.checkpoint);
    restoration_->began = now;
    restoration_->next = restoration_->checkpoint->partitions.begin();
    restoration_->successor = std::make_unique<ResourceManager>(
        registration_, options_, journal_, /*controls=*/nullptr, now);
    RmShared& shared = restoration_->successor->shared_;
    shared.last_asked = restoration_->checkpoint->rm.last_asked;
    shared.last_answered = restoration_->checkpoint->rm.last_answered;
    // The shim has had the events of all this.
    shared.feed.set_capacity(0);
  }
  ResourceManager& successor = *restoration_->successor;
  const absl::StatusOr<bool> whole =
      successor.RestoreSome(*restoration_, input.steps);
  if (whole.ok() && !*whole) return nullptr;

  const std::unique_ptr<Restoration> done = std::move(restoration_);
  if (!whole.ok()) return DamagedCheckpoint(whole.status().message());
  if (absl::Status fault = successor.CheckReload(*registration_.config);
      !fault.ok())
    return fault;
  std::ranges::move(done->out.replies, std::back_inserter(out.replies));
  std::ranges::move(done->out.user_look_ups,
                    std::back_inserter(out.user_look_ups));
  successor.Reload(registration_.config, now, out);
  // The records may be older than a control, or from a server that lacks it.
  successor.controls_ = controls_;
  for (const auto& entry : successor.partitions_)
    AttachControls({*entry.second, now, out}, *controls_);
  successor.registration_.extra_config = registration_.extra_config;
  successor.ReadExtraConfig();
  successor.Finish(out);
  return std::move(done->successor);
}

}  // namespace berth
