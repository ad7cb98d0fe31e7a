#include "scheduler/model/controls.h"

#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {
namespace {

std::string Participle(ControlKind kind, const ControlTerms& terms) {
  switch (kind) {
    case ControlKind::kCordon:
      return "cordoned";
    case ControlKind::kPause:
      return "paused";
    case ControlKind::kHold:
      return "held";
    case ControlKind::kPriority:
      return absl::StrCat("set to priority ", terms.priority);
    case ControlKind::kMove:
      return absl::StrCat("moved to ", terms.queue);
    case ControlKind::kCancel:
      break;
  }
  return "cancelled";
}

}  // namespace

std::string Describe(ControlKind kind, const ControlTerms& terms) {
  return Printable(
      absl::StrCat(Participle(kind, terms), terms.by.empty() ? "" : " by ",
                   terms.by, terms.reason.empty() ? "" : ": ", terms.reason));
}

}  // namespace berth
