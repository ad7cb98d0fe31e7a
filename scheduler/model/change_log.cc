#include "scheduler/model/change_log.h"

namespace berth {

void RecordHook::Erase() {
  ChangeLog& log = *state_->log;
  if (state_->place.has_value()) log.changed_[*state_->place].state = nullptr;
  if (state_->id == 0) return;
  log.ids_.erased.push_back(state_->id);
  --log.ids_.live;
}

void ChangeLog::Add(const RecordHook& hook, Subject subject) {
  if (hook.state_ == nullptr)
    hook.state_ = std::make_unique<RecordHook::State>(RecordHook::State{this});
  if (hook.state_->place.has_value()) return;
  hook.state_->place = static_cast<uint32_t>(changed_.size());
  changed_.push_back({hook.state_.get(), subject});
}

std::optional<ChangeLog::Change> ChangeLog::Take() {
  while (!changed_.empty()) {
    const auto [state, subject] = changed_.back();
    changed_.pop_back();
    if (state == nullptr) continue;
    state->place.reset();
    if (state->id == 0) {
      state->id = ++ids_.last;
      ++ids_.live;
    }
    return Change{state->id, subject};
  }
  return std::nullopt;
}

}  // namespace berth
