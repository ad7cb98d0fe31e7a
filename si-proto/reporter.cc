#include "si-proto/reporter.h"

namespace berth {

Reporter::~Reporter() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  added_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Reporter::Add(const si::v1::UpdateContainerSchedulingStateRequest& state) {
  AskName name(state.applicationid(), state.allocationkey());
  const std::lock_guard lock(mutex_);
  Erase(name);
  by_ask_.emplace(std::move(name), states_.insert(states_.end(), state));
  has_states_ = true;
  NoteAdded(state.ByteSizeLong());
}

void Reporter::Add(const v1::Events& events) {
  const std::lock_guard lock(mutex_);
  events_.push_back(events);
  NoteAdded(events.ByteSizeLong());
}

void Reporter::Withdraw(const si::v1::AllocationResponse& response) {
  if (!has_states_) return;
  const std::lock_guard lock(mutex_);
  const auto erase_all = [&](const auto& entries) {
    for (const auto& entry : entries)
      Erase({entry.applicationid(), entry.allocationkey()});
  };
  erase_all(response.new_());
  erase_all(response.released());
  erase_all(response.releasedasks());
}

void Reporter::NoteAdded(size_t bytes) {
  bytes_ += bytes;
  while (bytes_ > most_bytes_ && !events_.empty()) TakeEvents();
  while (bytes_ > most_bytes_) TakeState();
  if (!thread_.joinable()) thread_ = std::thread([this] { Run(); });
  added_.notify_one();
}

void Reporter::Erase(const AskName& name) {
  const auto found = by_ask_.find(name);
  if (found == by_ask_.end()) return;
  states_.splice(states_.begin(), states_, found->second);
  TakeState();
}

Reporter::States Reporter::TakeState() {
  States taken;
  if (states_.empty()) return taken;
  taken.splice(taken.end(), states_, states_.begin());
  by_ask_.erase({taken.front().applicationid(), taken.front().allocationkey()});
  bytes_ -= taken.front().ByteSizeLong();
  has_states_ = !states_.empty();
  return taken;
}

v1::Events Reporter::TakeEvents() {
  if (events_.empty()) return {};
  v1::Events taken = std::move(events_.front());
  events_.pop_front();
  bytes_ -= taken.ByteSizeLong();
  return taken;
}

// The two kinds take turns, so that neither starves the other.
void Reporter::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    added_.wait(lock, [this] {
      return stopping_ || !states_.empty() || !events_.empty();
    });
    if (stopping_) return;
    const States state = TakeState();
    const v1::Events events = TakeEvents();
    lock.unlock();
    if (!state.empty() && wanted_())
      callback_.UpdateContainerSchedulingState(state.front());
    if (!events.records().empty() && wanted_())
      callback_.SendEvent(events.records());
    lock.lock();
  }
}

}  // namespace berth
