#include "core/config/config.h"

namespace berth {

const char* RuleName(RuleKind kind) {
  switch (kind) {
    case RuleKind::kProvided:
      return "provided";
    case RuleKind::kUser:
      return "user";
    case RuleKind::kTag:
      return "tag";
    case RuleKind::kFixed:
      return "fixed";
  }
  return "";
}

}  // namespace berth
