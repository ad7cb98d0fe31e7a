#include "tests/soak/messages.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "scheduler/model/input.h"

namespace berth::soak {
namespace {

template <typename Entry>
void WriteTerms(const Work& work, Entry& entry) {
  const AskTerms& terms = work.terms;
  entry.set_partitionname(PartitionOf(work.application));
  entry.set_applicationid(work.application);
  entry.set_allocationkey(work.key);
  entry.set_priority(terms.priority);
  entry.set_taskgroupname(terms.task_group);
  entry.set_placeholder(terms.placeholder);
  entry.set_originator(terms.originator);
  entry.mutable_preemptionpolicy()->set_allowpreemptother(terms.preempts);
  entry.mutable_preemptionpolicy()->set_allowpreemptself(terms.preemptible);
}

}  // namespace

void WriteAmounts(const Amounts& amounts, si::v1::Resource& resource) {
  for (size_t i = 0; i < amounts.size(); ++i) {
    if (amounts[i] != 0)
      (*resource.mutable_resources())[kTypes[i]].set_value(amounts[i]);
  }
}

Amounts ReadAmounts(const si::v1::Resource& resource) {
  Amounts amounts = {};
  for (const auto& [type, amount] : resource.resources())
    amounts.at(std::ranges::find(kTypes, type) - kTypes.begin()) =
        amount.value();
  return amounts;
}

void AddAsk(const Work& work, v1::Request& request) {
  si::v1::AllocationRequest& update = *request.mutable_allocations();
  if (!work.terms.counted)
    return WriteAllocation(work, "", {.size = work.size},
                           *update.add_allocations());
  si::v1::AllocationAsk& entry = *update.add_asks();
  WriteTerms(work, entry);
  entry.mutable_tags()->insert(work.terms.tags.begin(), work.terms.tags.end());
  entry.set_maxallocations(work.pending);
  WriteAmounts(work.size, *entry.mutable_resourceask());
}

void WriteAllocation(const Work& work, const std::string& id, const Task& task,
                     si::v1::Allocation& entry) {
  WriteTerms(work, entry);
  entry.mutable_allocationtags()->insert(work.terms.tags.begin(),
                                         work.terms.tags.end());
  entry.set_uuid(id);
  entry.set_nodeid(task.node);
  WriteAmounts(task.size, *entry.mutable_resourceperalloc());
}

void AddForeign(const std::string& key, const std::string& node,
                const Amounts& size, v1::Request& request) {
  si::v1::Allocation& entry = *request.mutable_allocations()->add_allocations();
  entry.set_partitionname(PartitionOf(node));
  entry.set_allocationkey(key);
  entry.set_nodeid(node);
  (*entry.mutable_allocationtags())["foreign"] = "default";
  WriteAmounts(size, *entry.mutable_resourceperalloc());
}

si::v1::AllocationRelease ReleaseOf(const std::string& application,
                                    const std::string& key,
                                    const std::string& id,
                                    si::v1::TerminationType type) {
  si::v1::AllocationRelease release;
  release.set_partitionname(
      PartitionOf(application.empty() ? key : application));
  release.set_applicationid(application);
  release.set_allocationkey(key);
  release.set_uuid(id);
  release.set_terminationtype(type);
  return release;
}

void AddRelease(si::v1::AllocationRelease release, v1::Request& request) {
  *request.mutable_allocations()
       ->mutable_releases()
       ->add_allocationstorelease() = std::move(release);
}

void AddAskRelease(const std::string& application, const std::string& key,
                   v1::Request& request) {
  auto& release = *request.mutable_allocations()
                       ->mutable_releases()
                       ->add_allocationaskstorelease();
  release.set_partitionname(PartitionOf(application));
  release.set_applicationid(application);
  release.set_allocationkey(key);
}

si::v1::NodeInfo& AddNode(const std::string& id,
                          si::v1::NodeInfo::ActionFromRM action,
                          const Machine* machine, v1::Request& request) {
  si::v1::NodeInfo& entry = *request.mutable_nodes()->add_nodes();
  entry.set_nodeid(id);
  entry.set_action(action);
  (*entry.mutable_attributes())["si/node-partition"] = PartitionOf(id);
  if (machine != nullptr) {
    (*entry.mutable_attributes())["zone"] = machine->zone;
    (*entry.mutable_attributes())["rack"] = id.back() % 2 == 0 ? "even" : "odd";
    if (machine->devices > 0)
      (*entry.mutable_attributes())[kDevicesTag] =
          absl::StrCat("gpu=", machine->devices);
    WriteAmounts(machine->capacity, *entry.mutable_schedulableresource());
    WriteAmounts(machine->occupied, *entry.mutable_occupiedresource());
  }
  return entry;
}

}  // namespace berth::soak
