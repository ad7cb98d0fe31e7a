#include "scheduler/books/trial.h"

#include "scheduler/books/ledger.h"
#include "scheduler/books/notifier.h"

namespace berth {

void Trial::Place(const Allocation& ask, Placement placement) {
  Add({Step::Kind::kPlace, placement.node, placement.devices, &ask.size()});
}

void Trial::Promise(const Allocation& ask, Placement placement) {
  Add({Step::Kind::kPromise, placement.node, placement.devices, &ask.size()});
}

void Trial::Evict(Allocation& victim) {
  Add({Step::Kind::kEvict, victim.node, victim.devices, &victim.size(),
       &victim});
}

void Trial::Apply(const Step& step, int sign) {
  TrialChanged change{*step.node};
  switch (step.kind) {
    case Step::Kind::kPlace:
      // Free room is capacity less a usage that fits in 64 bits, and no plan
      // takes more than the capacity from it, so it cannot overflow.
      step.node->room.Take(*step.size, step.devices, sign);
      change.room_restored = sign < 0;
      break;
    case Step::Kind::kPromise:
      step.node->room.Promise(*step.size, step.devices, sign);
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

std::vector<Allocation*> Trial::Victims() const {
  std::vector<Allocation*> victims;
  for (const Step& step : steps_) {
    if (step.victim != nullptr) victims.push_back(step.victim);
  }
  return victims;
}

}  // namespace berth
