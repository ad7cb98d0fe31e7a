#include "scheduler/books/trial.h"

#include "scheduler/books/ledger.h"
#include "scheduler/books/notifier.h"

namespace berth {

void Trial::Place(const Allocation& ask, Placement placement) {
  Add({Step::Kind::kPlace, placement.node, &ask.size()});
}

void Trial::Reserve(const Allocation& ask, Placement placement) {
  Add({Step::Kind::kReserve, placement.node, &ask.size()});
}

void Trial::Promise(const Allocation& ask, Placement placement) {
  Add({Step::Kind::kPromise, placement.node, &ask.size()});
}

void Trial::Evict(Allocation& victim) {
  Add({Step::Kind::kEvict, victim.node, &victim.size(), &victim});
}

void Trial::Apply(const Step& step, int sign) {
  TrialChanged change{*step.node};
  switch (step.kind) {
    case Step::Kind::kReserve:
      reserved_[step.node].Add(*step.size, sign);
      [[fallthrough]];
    case Step::Kind::kPlace:
      // Free room is capacity less a usage that fits in 64 bits, and no plan
      // takes more than the capacity from it, so it cannot overflow.
      step.node->room.Take(*step.size, sign);
      change.room_restored = sign < 0;
      break;
    case Step::Kind::kPromise:
      step.node->room.Promise(*step.size, sign);
      break;
    case Step::Kind::kEvict:
      step.victim->departure = Departure::kPreempted;
      Ledger::CountVictim(*step.victim, sign);
      if (sign < 0) step.victim->departure = Departure::kNone;
      change.application = step.victim->application;
      break;
  }
  notifier_.Notify(change);
}

void Trial::RollBack(size_t mark) {
  for (; steps_.size() > mark; steps_.pop_back()) Apply(steps_.back(), -1);
}

void Trial::SpareIf(absl::FunctionRef<bool(Allocation&)> spare) {
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (step->victim == nullptr || !spare(*step->victim)) continue;
    Apply(*step, -1);
    step->node = nullptr;
  }
  std::erase_if(steps_, [](const Step& step) { return step.node == nullptr; });
}

const Resource* Trial::ReservedOn(const Node& node) const {
  const auto found = reserved_.find(&node);
  return found == reserved_.end() ? nullptr : &found->second;
}

std::vector<Allocation*> Trial::Victims() const {
  std::vector<Allocation*> victims;
  for (const Step& step : steps_) {
    if (step.victim != nullptr) victims.push_back(step.victim);
  }
  return victims;
}

}  // namespace berth
