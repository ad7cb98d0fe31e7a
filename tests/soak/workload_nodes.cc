// What a Workload does to nodes, applications and queues, and its bad entries.

#include <array>
#include <utility>

#include "scheduler/model/domain.h"
#include "tests/soak/messages.h"
#include "tests/soak/workload.h"

namespace berth::soak {

using si::v1::NodeInfo;

std::string Workload::RandomId(const std::string& kind, int count) {
  const bool extra = site_.has_extra && stage_.OneIn(3);
  return absl::StrCat(extra ? "x" : "", kind, stage_.Below(extra ? 2 : count));
}

std::string Workload::RandomNode(const std::string& neighbour) {
  return neighbour.starts_with('x')
             ? absl::StrCat("xn", stage_.Below(2))
             : absl::StrCat("n", stage_.Below(node_ids_));
}

void Workload::CreateNode() {
  const std::string id = RandomId("n", node_ids_);
  Machine& machine = beliefs_.nodes[id];
  if (machine.live) return;
  stage_.Count("sent: node");
  machine = {.live = true,
             .drained = stage_.OneIn(12),
             .zone = stage_.OneIn(2) ? "a" : "b",
             .capacity = {int64_t{1000} * (4 + stage_.Below(5)),
                          4 + stage_.Below(5), stage_.OneIn(3) ? 2 : 0}};
  if (site_.traits.machines && !stage_.OneIn(5)) {
    machine.capacity[2] = 12;
    machine.devices = 1 + stage_.Below(4);
  }
  v1::Request request;
  NodeInfo& info =
      AddNode(id, machine.drained ? NodeInfo::CREATE_DRAIN : NodeInfo::CREATE,
              &machine, request);

  App* application = habits_.counted ? AnyApplication() : nullptr;
  if (application != nullptr && !id.starts_with('x') &&
      !application->request.applicationid().starts_with('x')) {
    Work& work = NewWork(*application);

    const std::string task_id =
        work.terms.counted ? absl::StrCat("id", ++names_) : "";
    WriteAllocation(work, task_id,
                    work.tasks[task_id] = {.node = id, .size = work.size},
                    *info.add_existingallocations());
  }
  shim_.Send(std::move(request));
}

void Workload::ChangeNode() {
  if (beliefs_.nodes.empty()) return;
  auto& [id, machine] = stage_.AnyOf(beliefs_.nodes);
  if (!machine.live) return;
  stage_.Count("sent: node change");
  v1::Request request;
  if (machine.drained || stage_.OneIn(4)) {
    machine.drained = !machine.drained;
    AddNode(
        id,
        machine.drained ? NodeInfo::DRAIN_NODE : NodeInfo::DRAIN_TO_SCHEDULABLE,
        nullptr, request);
  } else {
    if (stage_.OneIn(2))
      machine.capacity[0] = int64_t{1000} * (2 + stage_.Below(7));
    if (stage_.OneIn(3)) machine.occupied[0] = int64_t{1000} * stage_.Below(2);
    if (stage_.OneIn(3)) machine.zone = machine.zone == "a" ? "b" : "a";
    if (machine.devices > 0 && stage_.OneIn(4))
      machine.devices = 1 + stage_.Below(4);
    AddNode(id, NodeInfo::UPDATE, &machine, request);
  }
  shim_.Send(std::move(request));
}

void Workload::RemoveNode() {
  if (beliefs_.nodes.empty()) return;
  const auto& [id, machine] = stage_.AnyOf(beliefs_.nodes);
  if (!machine.live) return;

  stage_.Count("sent: node removal");
  shim_.RemoveNode(id);
}

void Workload::ChangeForeign() {
  if (beliefs_.nodes.empty()) return;
  auto& [id, machine] = stage_.AnyOf(beliefs_.nodes);
  if (!machine.live) return;
  stage_.Count("sent: foreign allocation");
  const std::string key = machine.foreign.empty()
                              ? absl::StrCat(id, "-f", ++names_)
                              : machine.foreign.begin()->first;
  v1::Request request;
  if (machine.foreign.empty() || stage_.OneIn(3)) {
    AddForeign(key, id, machine.foreign[key] = RandomSize(), request);
  } else {
    machine.foreign.erase(key);
    AddRelease(ReleaseOf("", key), request);
  }
  shim_.Send(std::move(request));
}

App* Workload::NewApplication(const std::string& kind) {
  const std::string id = RandomId(kind, kind == "gang" ? 3 : 5);
  App& application = beliefs_.applications[id];
  if (application.live && kind == "gang" &&
      stage_.OneIn(application.work.empty() ? 2 : 12))
    Remove(id, application);
  if (application.live) return nullptr;
  application.live = true;
  application.accepted = false;

  si::v1::AddApplicationRequest& request = application.request;
  request.Clear();
  request.set_applicationid(id);
  request.set_partitionname(PartitionOf(id));
  request.set_queuename(
      stage_.AnyOf(std::array{"root.p.x", "root.p.y", "root.q.x", "root.q.y",
                              "root.r", "root.r.x", "root.p.new"}));
  request.mutable_ugi()->set_user(stage_.AnyOf(std::array{"ann", "bob", "cy"}));
  if (stage_.OneIn(2)) request.mutable_ugi()->add_groups("dev");
  request.set_executiontimeoutmilliseconds(int64_t{1000} *
                                           (3 + stage_.Below(30)));
  auto& tags = *request.mutable_tags();
  if (stage_.OneIn(10)) tags["application.create.force"] = "true";
  if (stage_.OneIn(8)) tags[kDisruptionTag] = "all";
  for (const char* tag : {kRequiredLevelTag, kPreferredLevelTag}) {
    if (site_.traits.machines && stage_.OneIn(kind == "gang" ? 2 : 8))
      tags[tag] = "rack";
  }
  if (request.queuename() == "root.p.new" && stage_.OneIn(2)) {
    tags[stage_.OneIn(2) ? "namespace.resourcequota"
                         : "namespace.resourceguaranteed"] =
        absl::StrCat(R"({"resources":{"vcore":{"value":)",
                     1000 * (2 + stage_.Below(6)), "}}}");
  }
  return &application;
}

void Workload::AddApplication() {
  const App* application = NewApplication("app");
  if (application == nullptr) return;
  stage_.Count("sent: application");
  v1::Request request;
  *request.mutable_applications()->add_new_() = application->request;
  shim_.Send(std::move(request));
}

void Workload::AddGang() {
  App* application = NewApplication("gang");
  if (application == nullptr) return;
  stage_.Count("sent: gang");
  v1::Request members;
  Amounts total = {};
  const Amounts size = RandomSize();
  for (int left = 1 + stage_.Below(3); left > 0; --left) {
    Work& work = NewWork(*application);
    work.terms.placeholder = true;
    work.terms.needs_token = false;
    work.terms.task_group = stage_.OneIn(5) ? "driver" : "workers";
    if (!stage_.OneIn(4)) work.size = size;
    Ask(work, members);
    AddTo(total, work.size, work.pending);
  }
  // Some gangs never come complete, and some placeholders are no gang.
  if (stage_.OneIn(10)) AddTo(total, size);
  if (!stage_.OneIn(12))
    WriteAmounts(total, *application->request.mutable_placeholderask());
  application->request.set_gangschedulingstyle(stage_.OneIn(2) ? "Hard"
                                                               : "Soft");
  v1::Request request;
  *request.mutable_applications()->add_new_() = application->request;
  shim_.Send(std::move(request));
  shim_.Send(std::move(members));
}

void Workload::RemoveApplication() {
  if (App* application = AnyApplication())
    Remove(application->request.applicationid(), *application);
}

void Workload::Remove(const std::string& id, App& application) {
  stage_.Count("sent: application removal");
  application.live = false;
  for (auto& [key, work] : application.work) {
    NoteReleaseByKey(work);
    work.pending = 0;
  }
  v1::Request request;
  auto& entry = *request.mutable_applications()->add_remove();
  entry.set_applicationid(id);
  entry.set_partitionname(PartitionOf(id));
  shim_.Send(std::move(request));
}

void Workload::RemoveEverything() {
  for (auto& [id, application] : beliefs_.applications) Remove(id, application);
  for (const auto& [id, machine] : beliefs_.nodes) shim_.RemoveNode(id);
}

// None of these enters the shim's books, so none may enter the scheduler's.
void Workload::SendBadEntry() {
  App* application = AnyApplication();
  if (application == nullptr) return;
  Work work{.application = application->request.applicationid(),
            .key = absl::StrCat("bad", ++names_),
            .terms = {.counted = stage_.OneIn(3)},
            .size = RandomSize(),
            .pending = 1};
  const Machine negative{.capacity = {-1}};
  v1::Request request;
  switch (stage_.Below(11)) {
    case 0:
      work.size[1] = -1;
      break;
    case 1:
      work.size = {};
      break;
    case 2:
      work.application = "nobody's";
      break;
    case 3:
      work.terms.placeholder = true;
      break;
    case 4:
      work.terms.tags[kNodeSelectorTag] = "zone in (";
      break;
    case 5:
      work.terms.tags["berth.io/pool"] = "no such pool";
      break;
    case 6:
      work.terms.counted = true;
      work.pending = 0;
      break;
    case 7:
      AddNode(RandomNode(""), NodeInfo::UPDATE, &negative, request);
      break;
    case 8:
      AddNode(RandomNode(""), NodeInfo::UNKNOWN_ACTION_FROM_RM, nullptr,
              request);
      break;
    case 9:
      AddNode("no such node", NodeInfo::DRAIN_NODE, nullptr, request);
      break;
    default:

      *request.mutable_applications()->add_new_() = application->request;
  }
  if (request.kind_case() == v1::Request::KIND_NOT_SET) AddAsk(work, request);
  stage_.Count("sent: bad entry");
  shim_.Send(std::move(request));
}

void Workload::Reload() {
  // Reading queues takes as long as dozens of other events.
  if (!stage_.OneIn(3)) return;
  stage_.Count("sent: shim's reload");
  const bool bad =
      stage_.OneIn(6) && site_.admin_queues.For(beliefs_.rm) == nullptr;
  shim_.link().Reload(bad ? "partitions: [{name: default, queues: 7}]"
                          : site_.RandomQueues());
}

void Workload::Flood() {
  const std::string id(kEchoedIdBytes, 'f');
  for (size_t sent = 0; sent < Mailbox::kOutboxBytes + 6 * id.size();
       sent += id.size()) {
    v1::Request request;
    auto& entry = *request.mutable_applications()->add_remove();
    entry.set_applicationid(id);
    entry.set_partitionname("none");
    shim_.Send(std::move(request));
  }
}

}  // namespace berth::soak
