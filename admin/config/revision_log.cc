#include "admin/config/revision_log.h"

namespace berth {
namespace {

void Override(InForce& state, const std::string& rm, int64_t text) {
  if (text == state.for_all) {
    state.by_rm.erase(rm);
  } else {
    state.by_rm[rm] = text;
  }
}

}  // namespace

int64_t InForce::For(absl::string_view rm) const {
  const auto found = by_rm.find(rm);
  return found == by_rm.end() ? for_all : found->second;
}

int64_t RevisionLog::TextAfter(int64_t number, absl::string_view rm) const {
  while (number > 0) {
    const Revision& revision = Get(number);
    if (!revision.rm.empty() && revision.rm != rm) {
      --number;
    } else if (revision.restores.has_value()) {
      number = *revision.restores;
    } else {
      break;
    }
  }
  return number;
}

InForce RevisionLog::After(int64_t number) const {
  InForce state = {.for_all = TextAfter(number, "")};
  // The same way back as that took, now for the single RMs on it.
  while (number > state.for_all) {
    const Revision& revision = Get(number);
    if (revision.rm.empty()) {
      number = *revision.restores;
      continue;
    }
    if (!state.by_rm.contains(revision.rm)) {
      state.by_rm[revision.rm] = TextAfter(number, revision.rm);
    }
    --number;
  }
  absl::erase_if(state.by_rm, [&](const auto& entry) {
    return entry.second == state.for_all;
  });
  return state;
}

InForce RevisionLog::With(const Revision& next) const {
  if (next.rm.empty()) {
    return next.restores.has_value() ? After(*next.restores)
                                     : InForce{.for_all = latest() + 1};
  }
  InForce state = After(latest());
  Override(state, next.rm,
           next.restores.has_value() ? TextAfter(*next.restores, next.rm)
                                     : latest() + 1);
  return state;
}

std::optional<Revision> RevisionLog::StepBack(const std::string& rm) const {
  const InForce state = After(latest());
  std::string scope = rm;
  if (rm.empty()) {
    for (const auto& [other, text] : state.by_rm) {
      if (text > state.For(scope)) scope = other;
    }
  }
  const int64_t newest = state.For(scope);
  if (newest == 0) return std::nullopt;

  // Name the revision that people know, and not a rollback to it.
  int64_t restores = scope.empty() ? newest - 1 : TextAfter(newest - 1, scope);
  while (restores > 0 && Get(restores).rm.empty() &&
         Get(restores).restores.has_value()) {
    restores = *Get(restores).restores;
  }
  return Revision{.rm = std::move(scope), .restores = restores};
}

const Revision* RevisionLog::LastOfQueuesFile() const {
  for (auto at = revisions_.rbegin(); at != revisions_.rend(); ++at) {
    if (at->source == kSourceStart || at->source == kSourceSighup) return &*at;
  }
  return nullptr;
}

}  // namespace berth
