// What a Workload does to asks and allocations.
#include "tests/soak/workload.h"

#include <array>
#include <utility>

#include "scheduler/model/allocation.h"
#include "scheduler/model/run_time.h"
#include "tests/soak/messages.h"

namespace berth::soak {
namespace {

bool IsRecalled(const Task& task) {
  return task.recall != si::v1::UNKNOWN_TERMINATION_TYPE;
}
bool Runs(const Work& work) { return !work.tasks.empty(); }

bool OwesConfirmation(const Work& work) {
  return std::ranges::any_of(
      work.tasks, [](const auto& task) { return IsRecalled(task.second); });
}

}  // namespace

Workload::Workload(Site& site, Shim& shim, absl::Duration pause)
    : site_(site),
      stage_(site.stage),
      shim_(shim),
      beliefs_(shim.beliefs()),
      pause_(pause),
      habits_{.counted = stage_.OneIn(2),
              .reuses_keys = stage_.OneIn(2),
              .odd_sizes = stage_.OneIn(4),
              .pins = stage_.OneIn(2),
              .selects = stage_.OneIn(2),
              .states_times = stage_.OneIn(2),
              .hasty = stage_.OneIn(2),
              .unlucky = stage_.OneIn(2),
              .keys = stage_.AnyOf(std::array{6, 14, 28})},
      node_ids_(2 + stage_.Below(4)),
      repertoire_(stage_, {{&Workload::AddAsks, 16, repertoire_.kAlways},
                           {&Workload::FinishAny, 10, repertoire_.kAlways},
                           {&Workload::ConfirmAny, 10, repertoire_.kAlways},
                           {&Workload::AddApplication, 4, repertoire_.kAlways},
                           {&Workload::CreateNode, 3, repertoire_.kAlways},
                           {&Workload::AddGang, 6},
                           {&Workload::AddRealAsk, 8, repertoire_.kAlways},
                           {&Workload::Withdraw, 4},
                           {&Workload::ReleaseApplication, 1},
                           {&Workload::RemoveApplication, 2},
                           {&Workload::Replay, 2},
                           {&Workload::Resize, 3},
                           {&Workload::TakeBack, 3},
                           {&Workload::ChangeNode, 3},
                           {&Workload::RemoveNode, 1},
                           {&Workload::ChangeForeign, 2},
                           {&Workload::SendBadEntry, 2},
                           {&Workload::Reload, 1}}),
      thread_(stage_, "event: a shim acts") {
  shim_.set_reflex([this](Work& work) { React(work); });
  thread_.Post([this] { Act(); });
}

void Workload::Act() {
  if (!stage_.stormy()) return;
  // An action that finds nothing to act on makes way for another.
  const int64_t before = shim_.traffic();
  for (int tries = 0;
       tries < 8 && !shim_.recovering() && shim_.traffic() == before; ++tries)
    repertoire_.Perform(*this);
  const absl::Duration pause = shim_.recovering() ? absl::Seconds(2)
                               : stage_.OneIn(2)  ? absl::Milliseconds(2)
                                                  : pause_;
  thread_.PostAfter(stage_.Within(pause), [this] { Act(); });
}

void Workload::React(Work& work) {
  if (!habits_.hasty || !stage_.stormy()) return;
  if (OwesConfirmation(work)) return Confirm(work);
  if (Runs(work) && stage_.OneIn(8)) Finish(work);
}

App* Workload::AnyApplication() {
  if (beliefs_.applications.empty()) return nullptr;
  App& application = stage_.AnyOf(beliefs_.applications).second;
  return application.live && (application.accepted || stage_.OneIn(4))
             ? &application
             : nullptr;
}

Work* Workload::AnyWork(bool (*suits)(const Work&)) {
  std::vector<Work*> all;
  for (auto& [id, application] : beliefs_.applications) {
    for (auto& [key, work] : application.work) {
      if (suits(work)) all.push_back(&work);
    }
  }
  return all.empty() ? nullptr : stage_.AnyOf(all);
}

bool Workload::IsCrowded() const {
  int64_t keys = 0;
  for (const auto& [id, application] : beliefs_.applications)
    keys += std::ranges::count_if(application.work, [](const auto& work) {
      return !work.second.empty();
    });
  return keys >= habits_.keys;
}

Amounts Workload::RandomSize() {
  const int cores = stage_.OneIn(5) ? 3 + stage_.Below(3) : 1 + stage_.Below(2);
  return {1000 * cores - (habits_.odd_sizes ? stage_.Below(300) : 0),
          stage_.Below(3),
          site_.traits.machines ? stage_.Below(7)
          : stage_.OneIn(12)    ? 1
                                : 0};
}

Work& Workload::NewWork(App& application) {
  const std::string& id = application.request.applicationid();
  AskTerms terms{.counted = habits_.counted && stage_.OneIn(3),
                 .originator = stage_.OneIn(8),
                 .preempts = !stage_.OneIn(8),
                 .preemptible = !stage_.OneIn(6),
                 .priority = stage_.OneIn(4) ? stage_.Below(3) - 1 : 0};
  if (stage_.OneIn(4))
    terms.tags["creationTime"] =
        absl::StrCat(absl::ToUnixSeconds(stage_.now()) - stage_.Below(6));
  if (habits_.pins && stage_.OneIn(12))
    terms.tags[kRequiredNodeTag] = RandomNode(id);
  if (habits_.selects && stage_.OneIn(8))
    terms.tags[kNodeSelectorTag] =
        stage_.OneIn(2) ? "zone=a" : "zone notin (a)";
  if (habits_.states_times && stage_.OneIn(3))
    terms.tags[stage_.OneIn(3) ? kTimeLimitTag : kExpectedDurationTag] =
        absl::StrCat(1 + stage_.Below(20), "s");
  terms.needs_token = !site_.settings.pools.empty() && stage_.OneIn(5);
  if (terms.needs_token) {
    terms.tags["berth.io/pool"] = stage_.AnyOf(site_.settings.pools).name;
    terms.tags["berth.io/project"] = stage_.OneIn(2) ? "a" : "b";
    if (stage_.OneIn(3)) terms.tags["berth.io/domain"] = "d";
  }

  std::string key = absl::StrCat("k", ++names_);
  if (habits_.reuses_keys && !terms.counted && stage_.OneIn(2)) {
    const std::string old = absl::StrCat("r", stage_.Below(3));
    const auto found = application.work.find(old);
    if (found == application.work.end()) {
      key = old;
    } else if (found->second.empty()) {
      stage_.Count("sent: reused key");
      key = old;
    }
  }
  return application.work[key] = {.application = id,
                                  .key = key,
                                  .terms = std::move(terms),
                                  .size = RandomSize()};
}

void Workload::Ask(Work& work, v1::Request& request) {
  stage_.Count(work.terms.counted ? Counter("sent: counted ask")
                                  : Counter("sent: ask"));
  work.pending = work.terms.counted ? 1 + stage_.Below(3) : 1;
  AddAsk(work, request);
}

void Workload::AddAsks() {
  if (IsCrowded()) return stage_.OneIn(2) ? Withdraw() : FinishAny();
  App* application = AnyApplication();
  if (application == nullptr) return;
  v1::Request request;
  const Amounts size = RandomSize();
  for (int left = 1 + stage_.Below(3); left > 0; --left) {
    Work& work = NewWork(*application);
    if (!stage_.OneIn(3)) work.size = size;
    Ask(work, request);
  }
  shim_.Send(std::move(request));
}

void Workload::AddRealAsk() {
  const Work* model = AnyWork(
      [](const Work& work) { return work.terms.placeholder && !work.empty(); });
  if (model == nullptr || (IsCrowded() && !stage_.OneIn(4))) return;
  Work& work = NewWork(beliefs_.applications.at(model->application));
  work.terms.task_group = model->terms.task_group;
  if (!stage_.OneIn(6)) work.size = model->size;
  v1::Request request;
  Ask(work, request);
  shim_.Send(std::move(request));
}

void Workload::Replay() {
  App* application = AnyApplication();
  if (application == nullptr || IsCrowded()) return;
  stage_.Count("sent: replay");

  Work& work = NewWork(*application);
  const std::string id = work.terms.counted ? absl::StrCat("id", ++names_) : "";
  work.echoes.insert(id);
  v1::Request request;
  WriteAllocation(work, id,
                  {.node = RandomNode(work.application), .size = work.size},
                  *request.mutable_allocations()->add_allocations());
  shim_.Send(std::move(request));
}

void Workload::Resize() {
  Work* work = AnyWork([](const Work& one) { return !one.empty(); });
  if (work == nullptr) return;
  stage_.Count("sent: resize or move");

  v1::Request request;
  if (work->terms.counted && (!Runs(*work) || stage_.OneIn(2))) {
    if (stage_.OneIn(2)) work->size = RandomSize();
    Ask(*work, request);
    return shim_.Send(std::move(request));
  }
  Task changed{.size = stage_.OneIn(4) ? work->size : RandomSize()};
  std::string id;
  if (Runs(*work)) {
    auto& [task_id, task] = stage_.AnyOf(work->tasks);
    id = task_id;
    task.size = changed.size;
    if (work->terms.counted || stage_.OneIn(2)) changed.node = task.node;
  }
  if (stage_.OneIn(3)) changed.node = RandomNode(work->application);
  if (!work->terms.counted) work->size = changed.size;
  si::v1::Allocation& entry = *request.mutable_allocations()->add_allocations();
  WriteAllocation(*work, id, changed, entry);
  if (!changed.node.empty() && stage_.OneIn(4))
    (*entry.mutable_allocationtags())[stage_.OneIn(2) ? kStoppingTag
                                                      : kProtectedTag] = "true";
  shim_.Send(std::move(request));
}

void Workload::NoteReleaseByKey(Work& work) {
  work.tasks.clear();
  if (!work.terms.counted) work.pending = 0;
  work.echoes.clear();
}

void Workload::NoteAskRelease(Work& work) { work.pending = 0; }

void Workload::FinishAny() {
  if (Work* work = AnyWork(Runs)) Finish(*work);
}

void Workload::Finish(Work& work) {
  stage_.Count("sent: release");
  v1::Request request;
  if (work.terms.counted && !stage_.OneIn(3)) {
    const std::string id = stage_.AnyOf(work.tasks).first;
    AddRelease(ReleaseOf(work.application, work.key, id), request);
    work.tasks.erase(id);
  } else {
    AddRelease(ReleaseOf(work.application, work.key), request);
    NoteReleaseByKey(work);
  }
  shim_.Send(std::move(request));
}

void Workload::Withdraw() {
  Work* work = AnyWork(
      [](const Work& one) { return one.pending > 0 || !one.echoes.empty(); });
  if (work == nullptr) return;
  stage_.Count("sent: release");
  v1::Request request;
  if (work->terms.counted && !stage_.OneIn(4)) {
    AddAskRelease(work->application, work->key, request);
    NoteAskRelease(*work);
  } else {
    AddRelease(ReleaseOf(work->application, work->key), request);
    NoteReleaseByKey(*work);
  }
  shim_.Send(std::move(request));
}

void Workload::ReleaseApplication() {
  App* application = AnyApplication();
  if (application == nullptr) return;
  stage_.Count("sent: release of a whole application");
  const std::string& id = application->request.applicationid();
  const bool asks_only = habits_.counted && stage_.OneIn(2);
  for (auto& [key, work] : application->work)
    (asks_only ? NoteAskRelease : NoteReleaseByKey)(work);
  v1::Request request;
  if (asks_only) {
    AddAskRelease(id, "", request);
  } else {
    AddRelease(ReleaseOf(id, ""), request);
  }
  shim_.Send(std::move(request));
}

void Workload::ConfirmAny() {
  if (Work* work = AnyWork(OwesConfirmation)) Confirm(*work);
}

// While faults last, it confirms some recalls twice, wrongly or not at all.
void Workload::Confirm(Work& work) {
  const bool careless = stage_.stormy();
  v1::Request request;
  std::erase_if(work.tasks, [&](const auto& entry) {
    const auto& [id, task] = entry;
    if (!IsRecalled(task) || (careless && task.stuck)) return false;
    stage_.Count("sent: confirmation");
    if (careless && habits_.unlucky &&
        task.recall == si::v1::PLACEHOLDER_REPLACED && stage_.OneIn(3)) {
      thread_.SetTimer(stage_.now(), [this] {
        stage_.Count("fault: broken connection");
        shim_.link().Cut();
      });
    }
    const auto type =
        careless && stage_.OneIn(10)
            ? static_cast<si::v1::TerminationType>(stage_.Below(5))
            : task.recall;
    for (int left = careless && stage_.OneIn(8) ? 2 : 1; left > 0; --left)
      AddRelease(ReleaseOf(work.application, work.key, id, type), request);
    return true;
  });
  shim_.Send(std::move(request));
}

void Workload::TakeBack() {
  Work* work = AnyWork(Runs);
  if (work == nullptr || !shim_.link().can_take_back()) return;
  stage_.Count("sent: take-back");
  const std::string id = stage_.AnyOf(work->tasks).first;
  work->tasks.erase(id);
  ++work->pending;
  v1::Request request;
  *request.mutable_take_back()->add_allocations() =
      ReleaseOf(work->application, work->key, id);
  shim_.Send(std::move(request));
}

void Workload::Tidy() {
  if (shim_.recovering()) return;
  for (auto& [id, application] : beliefs_.applications) {
    for (auto& [key, work] : application.work) {
      if (OwesConfirmation(work)) Confirm(work);
      // A key that is used again may have kept the terms of its former use.
      if (Runs(work) && (work.terms.needs_token || key.starts_with('r')))
        Finish(work);
    }
  }
}

void Workload::ReleaseEverything() {
  // Asks go first, so that no placeholder hands its place on.
  for (auto& [id, application] : beliefs_.applications) {
    v1::Request request;
    AddAskRelease(id, "", request);
    for (auto& [key, work] : application.work) {
      AddRelease(ReleaseOf(id, key), request);
      NoteAskRelease(work);
      NoteReleaseByKey(work);
    }
    shim_.Send(std::move(request));
  }
}

}  // namespace berth::soak
