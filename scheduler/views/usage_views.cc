// Usage is kept only where a limit needs it. The rest is summed here, when
// someone asks, so that a placement pays for no report.

#include <algorithm>

#include "absl/container/btree_map.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

const Account* FindGroupAccount(const Application& application) {
  const auto found = std::ranges::find(application.accounts,
                                       AccountKind::kGroup, &Account::kind);
  return found == application.accounts.end() ? nullptr : *found;
}

// Adds the application to the usage at `queue` and above, and returns the
// former. Applications come queue by queue, so only the last child can match.
UsageView& AddUsage(UsageView& root, const Queue& queue,
                    const Application& application,
                    const NamedResource& allocated, AccountKind kind) {
  UsageView* usage = &root;
  if (!queue.is_root()) {
    std::vector<UsageView>& siblings =
        AddUsage(root, *queue.parent, application, allocated, kind).children;
    if (siblings.empty() || siblings.back().queue != queue.path)
      siblings.emplace_back();
    usage = &siblings.back();
  }
  usage->queue = queue.path;
  for (const auto& [type, amount] : allocated) usage->allocated[type] += amount;
  if (application.counted)
    usage->running_applications.push_back(application.id);
  for (const Account* account : application.accounts) {
    if (account->queue == &queue && account->kind == kind) {
      usage->max = account->limit->max_resources;
      usage->max_applications = account->limit->max_applications;
    }
  }
  return *usage;
}

std::vector<ConsumerView> ViewConsumers(const Partition& partition,
                                        AccountKind kind) {
  absl::btree_map<std::string, ConsumerView> consumers;
  ForEachQueue(partition.root, [&](const Queue& queue) {
    for (const auto& entry : queue.applications) {
      const Application& application = *entry.second;
      const Account* group = FindGroupAccount(application);
      if (kind == AccountKind::kGroup && group == nullptr) continue;
      ConsumerView& consumer =
          consumers[kind == AccountKind::kGroup ? group->name
                                                : application.submitter.user];
      consumer.applications[application.id] =
          group != nullptr ? group->name : "";
      AddUsage(consumer.root, queue, application,
               partition.types.Named(application.allocated), kind);
    }
  });
  std::vector<ConsumerView> views;
  for (auto& [name, consumer] : consumers) {
    consumer.name = name;
    views.push_back(std::move(consumer));
  }
  return views;
}

}  // namespace

std::vector<ConsumerView> ViewUsers(const Partition& partition) {
  return ViewConsumers(partition, AccountKind::kUser);
}

std::vector<ConsumerView> ViewGroups(const Partition& partition) {
  return ViewConsumers(partition, AccountKind::kGroup);
}

}  // namespace berth
