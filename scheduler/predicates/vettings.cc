#include "scheduler/predicates/vettings.h"

#include <algorithm>

#include "scheduler/partition.h"

namespace berth {

Vettings::Key Vettings::KeyOf(const Allocation& ask) {
  return {ask.application->arrival, IsGangMember(ask) ? "" : ask.key};
}

Allocation* Vettings::PendingAskOf(const Key& key, const Vetting& vetting) {
  const Application& application = *vetting.application;
  if (key.second.empty()) {
    const AskGroup* group = application.gang->group.get();
    return group == nullptr ? nullptr : &group->first();
  }
  Allocation* ask = application.allocations.FindKeyed(key.second);
  return ask != nullptr && ask->pending() ? ask : nullptr;
}

const Vetting* Vettings::Find(const Allocation& ask) const {
  if (all_.empty() || ask.application == nullptr || !IsVetted(ask))
    return nullptr;
  const auto found = all_.find(KeyOf(ask));
  return found == all_.end() ? nullptr : &found->second;
}

Vetting* Vettings::Find(const Allocation& ask) {
  return const_cast<Vetting*>(std::as_const(*this).Find(ask));
}

const Findings* Vettings::LookUp(const Allocation& ask) const {
  const Vetting* vetting = Find(ask);
  if (vetting == nullptr) return nullptr;
  const auto found = vetting->members.find(ask.key);
  return found == vetting->members.end() ? nullptr : &found->second;
}

Vetting& Vettings::Open(Allocation& ask) {
  if (IsGangMember(ask)) {
    ask.application->gang->vetted = true;
  } else if (!std::exchange(ask.vetted, true)) {
    if (ask.group->role == Role::kAlike)
      partition_.backlog.SingleOut(ask, Role::kSolo);
    partition_.backlog.Rouse(*ask.group);
  }
  Vetting& vetting = all_[KeyOf(ask)];
  vetting.application = ask.application;
  return vetting;
}

void Vettings::CloseIfDone(const Allocation& ask) {
  const Vetting* vetting = Find(ask);
  if (vetting == nullptr) return;
  // Other placements of a counted ask, or other members, still need it.
  const Key key = KeyOf(ask);
  const Allocation* pending = PendingAskOf(key, *vetting);
  const bool others =
      IsGangMember(ask)
          ? pending != nullptr || ask.application->gang->held_count > 0
          : pending != nullptr && pending != &ask;
  if (others) return;
  resting_.erase(key);
  all_.erase(key);
}

void Vettings::CloseAll(const Application& application) {
  const Key from(application.arrival, "");
  const Key to(application.arrival + 1, "");
  all_.erase(all_.lower_bound(from), all_.lower_bound(to));
  resting_.erase(resting_.lower_bound(from), resting_.lower_bound(to));
}

bool Vettings::AwaitsAnswer(const Allocation& ask) const {
  // Placeholders that came late must not be placed without those before them.
  if (IsGangMember(ask) && ask.application->gang->held_count > 0) return true;
  const Vetting* vetting = Find(ask);
  return vetting != nullptr &&
         vetting->awaited > partition_.shared.last_answered;
}

void Vettings::Suspend(Allocation& ask) {
  if (ask.group->role == Role::kUnderstudy) {
    partition_.gangs.Strand(ask);
  } else {
    partition_.backlog.SetAside(*ask.group, suspended_);
  }
}

void Vettings::Defer(AskGroup& group) {
  partition_.backlog.SetAside(group, deferred_);
}

void Vettings::Resume(Allocation& ask) {
  if (ask.group->role == Role::kUnderstudy) {
    partition_.gangs.Unstrand(ask);
  } else {
    partition_.backlog.BringBack(*ask.group);
  }
}

void Vettings::ResumeDeferred() { partition_.backlog.BringBack(deferred_); }

void Vettings::Rest(const Allocation& ask, absl::Time now) {
  Vetting* vetting = Find(ask);
  if (vetting == nullptr || vetting->refusals == 0) return;
  vetting->exhausted = vetting->was_exhausted = true;
  if (resting_.empty()) next_retry_ = now + kRetryInterval;
  resting_.insert(KeyOf(ask));
}

void Vettings::NoteAnswer(const Vetting& vetting, absl::Time now) {
  if (vetting.was_exhausted && !vetting.exhausted)
    next_retry_ = std::max(next_retry_, now + kRetryInterval);
}

void Vettings::FireTimer(absl::Time now) {
  if (NextDeadline() > now) return;
  for (const Key& key : std::exchange(resting_, {})) {
    Vetting& vetting = all_.at(key);
    // It rests again once it has also run out of nodes to reserve or clear.
    if (vetting.awaited > partition_.shared.last_answered) continue;
    vetting.members.clear();
    vetting.batch = 1;
    vetting.refusals = 0;
    vetting.exhausted = false;
    if (Allocation* ask = PendingAskOf(key, vetting)) Resume(*ask);
  }
}

}  // namespace berth
