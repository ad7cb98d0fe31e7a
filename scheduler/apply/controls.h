#ifndef BERTH_SCHEDULER_APPLY_CONTROLS_H_
#define BERTH_SCHEDULER_APPLY_CONTROLS_H_

#include <optional>
#include <string>

#include "scheduler/apply/step_context.h"

namespace berth {

// Carries out what administrators have ordered. model/controls.h has the data.

inline constexpr char kCancelled[] =
    "an administrator has cancelled the application";

// Puts the controls in force in a new or restored partition.
void AttachControls(const StepContext& step, Controls& controls);

// After that control has been set or lifted.
void ApplyControl(const StepContext& step, const ControlKey& key);

// For an application that has just been accepted, or whose controls have
// changed.
void ObeyControls(const StepContext& step, Application& application);

// The leaf that an application of this id was moved to, if that still takes
// work.
std::optional<std::string> FindMove(const Partition& partition,
                                    const std::string& id);

// For an ask or allocation of a cancelled application that is in no
// replacement.
void StopCancelled(const StepContext& step, Allocation& allocation);

// After the node's drain or cordon has changed.
void ReviewSchedulable(Partition& partition, Node& node);

// When an application ends; and for all that are not live.
void LiftControlsOf(Partition& partition, const std::string& id);
void PruneControls(Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_CONTROLS_H_
