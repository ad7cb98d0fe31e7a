#include "tests/soak/shim.h"

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "tests/soak/audit.h"
#include "tests/soak/messages.h"

namespace berth::soak {

using si::v1::NodeInfo;

Shim::Shim(Site& site, std::string rm)
    : site_(site),
      stage_(site.stage),
      beliefs_{.rm = std::move(rm)},
      offers_{.predicates = !stage_.OneIn(3),
              .scheduling_states = stage_.OneIn(3),
              .events = stage_.OneIn(8),
              .assumptions = stage_.OneIn(3)},
      refusing_percent_(stage_.AnyOf(std::array{0, 10, 30, 60})) {
  link_ = stage_.OneIn(3) ? MakeStreamLink(site, beliefs_.rm, *this)
                          : MakeSessionLink(site, beliefs_.rm, *this,
                                            /*checkpoints=*/stage_.OneIn(2));
}

void Shim::Send(v1::Request request) {
  if (request.kind_case() == v1::Request::KIND_NOT_SET) return;
  if (request.has_allocations())
    request.mutable_allocations()->set_rmid(beliefs_.rm);
  if (request.has_applications())
    request.mutable_applications()->set_rmid(beliefs_.rm);
  if (request.has_nodes()) request.mutable_nodes()->set_rmid(beliefs_.rm);
  stage_.Count("sent: request");
  if (stage_.tracing())
    stage_.Trace(
        absl::StrCat(beliefs_.rm, " says ", request.ShortDebugString()));
  ++traffic_;
  link_->Send(request);
}

void Shim::RemoveNode(const std::string& id) {
  beliefs_.nodes.at(id) = {};
  for (auto& [name, application] : beliefs_.applications) {
    for (auto& [key, work] : application.work)
      std::erase_if(work.tasks,
                    [&](const auto& task) { return task.second.node == id; });
  }
  v1::Request request;
  AddNode(id, NodeInfo::DECOMISSION, nullptr, request);
  Send(std::move(request));
}

void Shim::Recover() {
  recovering_ = true;
  ++traffic_;
  std::erase_if(beliefs_.nodes,
                [](const auto& node) { return !node.second.live; });
  std::erase_if(beliefs_.applications,
                [](const auto& one) { return !one.second.live; });
  v1::Request nodes;
  v1::Request applications;
  v1::Request replays;
  for (const auto& [id, machine] : beliefs_.nodes) {
    AddNode(id, NodeInfo::CREATE_DRAIN, &machine, nodes);
    for (const auto& [key, size] : machine.foreign)
      AddForeign(key, id, size, replays);
  }
  for (auto& [id, application] : beliefs_.applications) {
    if (std::exchange(application.accepted, false))
      (*application.request.mutable_tags())["application.create.force"] =
          "true";
    *applications.mutable_applications()->add_new_() = application.request;

    for (auto& [key, work] : application.work) {
      work.echoes.clear();
      for (const auto& [task_id, task] : std::exchange(work.tasks, {})) {
        if (!beliefs_.nodes.contains(task.node)) continue;
        WriteAllocation(work, task_id, task,
                        *replays.mutable_allocations()->add_allocations());
        work.echoes.insert(task_id);
        if (!work.terms.counted) work.pending = 0;
      }
    }
  }
  Send(std::move(nodes));
  Send(std::move(applications));
  Send(std::move(replays));
}

void Shim::FinishRecovery() {
  recovering_ = false;
  v1::Request asks;
  for (const auto& [id, application] : beliefs_.applications) {
    for (const auto& [key, work] : application.work) {
      if (work.pending > 0) AddAsk(work, asks);
    }
  }
  v1::Request nodes;
  for (const auto& [id, machine] : beliefs_.nodes) {
    if (!machine.drained)
      AddNode(id, NodeInfo::DRAIN_TO_SCHEDULABLE, nullptr, nodes);
  }
  Send(std::move(asks));
  Send(std::move(nodes));
}

void Shim::AdoptBooks() {
  const Books& books = link_->books();
  for (auto& [id, machine] : beliefs_.nodes) {
    if (const auto exact = books.nodes().find(id); exact != books.nodes().end())
      machine = exact->second;
  }
  std::erase_if(beliefs_.nodes, [&](const auto& node) {
    return !books.nodes().contains(node.first);
  });
  std::erase_if(beliefs_.applications, [&](const auto& one) {
    return !books.applications().contains(one.first);
  });
  for (const auto& [id, keys] : books.applications()) {
    App& application = beliefs_.applications.at(id);
    application.live = application.accepted = true;
    std::erase_if(application.work, [&keys = keys](const auto& work) {
      return !keys.contains(work.first);
    });
    for (const auto& [name, key] : keys) {
      Work& work = application.work.at(name);
      work.pending = key.pending;
      work.echoes.clear();
      std::map<std::string, Task> former = std::exchange(work.tasks, {});
      for (const Books::Piece& piece : key.pieces)
        work.tasks[piece.id] = {piece.node, piece.size, piece.recall,
                                former[piece.id].stuck};
    }
  }
}

bool Shim::Reconcile() {
  if (agreed_at_ == traffic_) return true;
  if (!link_->idle() || !IsAtRest(site_, beliefs_.rm)) return false;
  if (recovering_) {
    FinishRecovery();
    return false;
  }
  AdoptBooks();
  CompareTokens(site_, beliefs_.rm, link_->tokens_lapse_by());
  agreed_at_ = traffic_;
  return true;
}

void Shim::Note(const google::protobuf::Message& response) {
  ++traffic_;
  if (stage_.tracing())
    stage_.Trace(
        absl::StrCat(beliefs_.rm, " hears ", response.ShortDebugString()));
}

template <typename Entry>
Work* Shim::FindWork(const Entry& entry) {
  stage_.tally().Mix(entry.allocationkey());
  const auto application = beliefs_.applications.find(entry.applicationid());
  if (application == beliefs_.applications.end()) return nullptr;
  const auto work = application->second.work.find(entry.allocationkey());
  return work == application->second.work.end() ? nullptr : &work->second;
}

void Shim::HearPlacement(const si::v1::Allocation& placement) {
  Work* work = FindWork(placement);

  const std::string& id = placement.uuid();
  if (work == nullptr) return;
  stage_.tally().Mix(placement.nodeid());
  const bool echo = work->echoes.erase(id) > 0;
  const auto [task, added] = work->tasks.try_emplace(id);
  task->second.node = placement.nodeid();
  task->second.size = work->terms.counted
                          ? ReadAmounts(placement.resourceperalloc())
                          : work->size;
  if (echo) return stage_.Count("outcome: replay confirmed");

  if (added && work->pending > 0) --work->pending;
  stage_.Count("outcome: placement");
  if (work->terms.placeholder) stage_.Count("outcome: placeholder placed");
}

void Shim::HearRelease(const si::v1::AllocationRelease& release) {
  Work* work = FindWork(release);
  if (work == nullptr) return;
  const si::v1::TerminationType type = release.terminationtype();
  if (type == si::v1::TIMEOUT) stage_.Count("outcome: placeholder timed out");
  if (type == si::v1::PLACEHOLDER_REPLACED)
    stage_.Count("outcome: placeholder replaced");
  if (type == si::v1::PREEMPTED_BY_SCHEDULER) stage_.Count("outcome: victim");
  const auto task = work->tasks.find(release.uuid());
  if (task == work->tasks.end()) {
    if (type == si::v1::TIMEOUT && !work->terms.counted) work->pending = 0;
  } else if (type == si::v1::STOPPED_BY_RM) {
    work->tasks.erase(task);
  } else {
    task->second.recall = type;
    task->second.stuck = stage_.OneIn(10);
  }
}

template <typename Rejection>
void Shim::HearRejection(const Rejection& rejection) {
  stage_.Count("outcome: rejection");
  const std::string& key = rejection.allocationkey();
  if (Work* work = FindWork(rejection)) work->echoes.clear();
  for (auto& [id, machine] : beliefs_.nodes) machine.foreign.erase(key);
}

void Shim::UpdateAllocation(const si::v1::AllocationResponse& response) {
  Note(response);
  for (const auto& entry : response.new_()) HearPlacement(entry);
  for (const auto& entry : response.rejected()) HearRejection(entry);
  for (const auto& entry : response.rejectedallocations()) HearRejection(entry);
  for (const auto& entry : response.released()) HearRelease(entry);
  for (const auto& entry : response.releasedasks()) {
    if (Work* work = FindWork(entry)) work->pending = 0;
  }
  if (recovering_) return;
  const auto react = [&](const auto& entries) {
    if (Work* work = entries.empty() ? nullptr : FindWork(entries[0]))
      reflex_(*work);
  };
  react(response.new_());
  react(response.released());
}

void Shim::UpdateApplication(const si::v1::ApplicationResponse& response) {
  Note(response);
  App unknown;
  const auto find = [&](const auto& entry) -> App& {
    stage_.tally().Mix(entry.applicationid());
    const auto found = beliefs_.applications.find(entry.applicationid());
    return found == beliefs_.applications.end() ? unknown : found->second;
  };
  for (const auto& entry : response.accepted()) find(entry).accepted = true;
  for (const auto& entry : response.rejected()) find(entry).live = false;
  for (const auto& entry : response.updated()) {
    if (entry.state() != "Completed" && entry.state() != "Failed") continue;
    stage_.Count(entry.state() == "Failed"
                     ? Counter("outcome: application failed")
                     : Counter("outcome: application completed"));
    find(entry).live = false;
  }
}

void Shim::UpdateNode(const si::v1::NodeResponse& response) {
  Note(response);
  for (const auto& entry : response.rejected()) {
    if (absl::EndsWith(entry.reason(), " was removed"))
      stage_.Count("outcome: partition dropped");
  }
}

// It changes its mind every 8 s.
bool Shim::Refuses(const std::string& key, const std::string& node) {
  Tally hash{.digest =
                 static_cast<uint64_t>(absl::ToUnixSeconds(stage_.now()) / 8)};
  hash.Mix(key);
  hash.Mix(node);
  const bool refuses =
      stage_.stormy() && (hash.digest >> 20) % 100 < refusing_percent_;
  if (refuses) stage_.Count("outcome: predicate refused");
  return refuses;
}

absl::Status Shim::Predicates(const si::v1::PredicatesArgs& args) {
  return Refuses(args.allocationkey(), args.nodeid())
             ? absl::FailedPreconditionError("no")
             : absl::OkStatus();
}

si::v1::PreemptionPredicatesResponse Shim::PreemptionPredicates(
    const si::v1::PreemptionPredicatesArgs& args) {
  stage_.Count("outcome: preemption predicate");
  si::v1::PreemptionPredicatesResponse response;
  response.set_success(!Refuses(args.allocationkey(), args.nodeid()));
  response.set_index(args.startindex() +
                     (stage_.stormy() && stage_.OneIn(3) ? 1 : 0));
  return response;
}

void Shim::UpdateContainerSchedulingState(
    const si::v1::UpdateContainerSchedulingStateRequest& /*request*/) {
  stage_.Count("outcome: reported unschedulable");
}

}  // namespace berth::soak
