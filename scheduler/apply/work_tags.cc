#include "scheduler/apply/work_tags.h"

#include <algorithm>
#include <memory>

#include "scheduler/apply/releases.h"

namespace berth {
namespace {

// The tag that it keeps tells it from work that Berth has preempted.
void NoteStopping(const StepContext& step, Allocation& allocation) {
  auto details = allocation.details == nullptr
                     ? std::make_shared<AskDetails>()
                     : std::make_shared<AskDetails>(*allocation.details);
  std::erase_if(details->tags,
                [](const auto& tag) { return tag.first == kStoppingTag; });
  details->tags.emplace_back(kStoppingTag, "true");
  std::ranges::sort(details->tags);
  allocation.details = std::move(details);
  Depart(step, allocation, Termination::kPreempted);
}

}  // namespace

void ApplyWorkTags(const StepContext& step, Allocation& allocation,
                   const AskDetails* details, const AskTraits& traits) {
  if (details == nullptr || allocation.application == nullptr ||
      allocation.is_placeholder())
    return;
  // NoteStopping() may free the details, so it comes last.
  if (const std::string* value = FindTag(details->tags, kProtectedTag)) {
    step.partition.ledger.SetAllowPreemptSelf(
        allocation, traits.allow_preempt_self && *value != "true");
  }
  if (SaysStopping(details) && allocation.departure == Departure::kNone)
    NoteStopping(step, allocation);
}

}  // namespace berth
