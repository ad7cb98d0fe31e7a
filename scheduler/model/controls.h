#ifndef BERTH_SCHEDULER_MODEL_CONTROLS_H_
#define BERTH_SCHEDULER_MODEL_CONTROLS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"

namespace berth {

// What administrators have ordered, over the heads of shims. A control names
// its object, and so outlives registrations. Those of an application end with
// it.
enum class ControlKind : uint8_t {
  // Of a node.
  kCordon,
  // Of a queue, with all below it.
  kPause,
  // Of an application.
  kHold,
  kPriority,
  kMove,
  kCancel,
};

inline constexpr ControlKind kApplicationControls[] = {
    ControlKind::kHold, ControlKind::kPriority, ControlKind::kMove,
    ControlKind::kCancel};

struct ControlKey {
  // `[rm]name`.
  std::string partition;
  ControlKind kind = ControlKind::kCordon;
  // An id, or a queue's path in lower case.
  std::string name;

  auto operator<=>(const ControlKey&) const = default;
};

struct ControlTerms {
  // Of kPriority.
  int32_t priority = 0;
  // Of kMove: the leaf, and whether it is a dynamic one, which is made again
  // for a replay.
  std::string queue;
  bool dynamic = false;

  // For people to read. Any may be empty.
  std::string by;
  std::string reason;
  absl::Time time;
};

// As an input, it sets the control or, without terms, lifts it.
struct Control {
  ControlKey key;
  std::optional<ControlTerms> terms;
};

// How long after it has registered a shim may still bring an application back
// as the same one.
inline constexpr absl::Duration kTimeToReplay = absl::Minutes(10);

using Controls = std::map<ControlKey, ControlTerms>;

// `held by alice: the data is late`. It continues "the node is", or the like.
std::string Describe(ControlKind kind, const ControlTerms& terms);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_CONTROLS_H_
