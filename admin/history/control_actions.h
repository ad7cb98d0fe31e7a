#ifndef BERTH_ADMIN_HISTORY_CONTROL_ACTIONS_H_
#define BERTH_ADMIN_HISTORY_CONTROL_ACTIONS_H_

#include <cstddef>
#include <string>

#include "scheduler/model/controls.h"

namespace berth {

// One thing that an administrator can do, by route and by command.
struct ControlAction {
  const char* verb;
  ControlKind kind;
  bool lifts;
};

// Those that set a kind come first, in the order of the kinds. Their verbs are
// stored.
inline constexpr ControlAction kControlActions[] = {
    {"cordon", ControlKind::kCordon, false},
    {"pause", ControlKind::kPause, false},
    {"hold", ControlKind::kHold, false},
    {"priority", ControlKind::kPriority, false},
    {"move", ControlKind::kMove, false},
    {"cancel", ControlKind::kCancel, false},
    {"uncordon", ControlKind::kCordon, true},
    {"resume", ControlKind::kPause, true},
    {"release", ControlKind::kHold, true}};

inline std::string VerbOf(ControlKind kind) {
  return kControlActions[static_cast<size_t>(kind)].verb;
}

// `node`, `queue` or `application`.
inline std::string NounOf(ControlKind kind) {
  return kind == ControlKind::kCordon  ? "node"
         : kind == ControlKind::kPause ? "queue"
                                       : "application";
}

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_CONTROL_ACTIONS_H_
