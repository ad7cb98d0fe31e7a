#include "scheduler/model/account.h"

#include "scheduler/model/queue.h"

namespace berth {
namespace {

const LimitConfig* LimitNamed(const std::vector<LimitConfig>& limits,
                              const std::string& name) {
  const auto found = std::ranges::find(limits, name, &LimitConfig::name);
  return found == limits.end() ? nullptr : &*found;
}

// From the leaf up: the first group in the file's order that the submitter is
// in, or else that queue's `*`, which always comes last.
const std::string* ChooseGroup(absl::Span<const QueueConfig* const> path,
                               const Submitter& submitter) {
  for (const QueueConfig* queue : path) {
    if (queue == nullptr) continue;
    for (const LimitConfig& limit : queue->group_limits) {
      if (limit.name == "*" ||
          std::ranges::count(submitter.groups, limit.name) > 0) {
        return &limit.name;
      }
    }
  }
  return nullptr;
}

void RaiseReplayed(Application& application, const Resource& amounts) {
  application.replayed->RaiseTo(amounts);
  application.accounts.back()->max = *application.replayed;
}

}  // namespace

std::vector<AppliedLimit> FindLimits(absl::Span<const QueueConfig* const> path,
                                     const Submitter& submitter) {
  const std::string* group = ChooseGroup(path, submitter);
  std::vector<AppliedLimit> found;
  for (size_t level = 0; level < path.size(); ++level) {
    if (path[level] == nullptr) continue;
    const QueueConfig& queue = *path[level];

    const LimitConfig* limit = LimitNamed(queue.user_limits, submitter.user);
    if (limit == nullptr) limit = LimitNamed(queue.user_limits, "*");
    if (limit != nullptr) {
      found.push_back({level, AccountKind::kUser, submitter.user, limit});
    }
    limit = group == nullptr ? nullptr : LimitNamed(queue.group_limits, *group);
    if (limit != nullptr) {
      found.push_back({level, AccountKind::kGroup, *group, limit});
    }
  }
  return found;
}

void OpenAccounts(Application& application, TypeTable& types) {
  std::vector<Queue*> queues;
  std::vector<const QueueConfig*> configs;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    queues.push_back(queue);
    configs.push_back(queue->config.get());
  }
  static const LimitConfig no_limit;
  std::vector<AppliedLimit> limits = FindLimits(configs, application.submitter);
  if (application.queue->policy().share_by_user) {
    limits.push_back({.kind = AccountKind::kShare,
                      .name = application.submitter.user,
                      .limit = &no_limit});
  }
  for (const AppliedLimit& applied : limits) {
    Queue& queue = *queues[applied.level];
    Account& account = queue.accounts[{applied.kind, applied.name}];
    if (account.members++ == 0) {
      account.queue = &queue;
      account.kind = applied.kind;
      account.name = applied.name;
      account.max = types.Intern(applied.limit->max_resources).value();
      account.limit = applied.limit;
    }
    application.accounts.push_back(&account);
  }
  if (!application.replayed.has_value()) return;
  Account& own =
      application.queue->accounts[{AccountKind::kReplay, application.id}];
  own = {.queue = application.queue,
         .kind = AccountKind::kReplay,
         .name = application.id,
         .limit = &no_limit,
         .max = *application.replayed,
         .members = 1};
  application.accounts.push_back(&own);
}

void NoteReplayedUsage(Application& application) {
  if (application.replayed.has_value())
    RaiseReplayed(application, application.allocated);
}

void LimitUnreplayedTypes(Application& application, const Resource& size) {
  if (!application.replayed.has_value()) return;
  Resource none;
  for (const auto& amount : size) none.Set(amount.type, 0);
  RaiseReplayed(application, none);
}

void CloseAccounts(Application& application) {
  for (Account* account : application.accounts) {
    if (--account->members == 0) {
      account->queue->accounts.erase({account->kind, account->name});
    }
  }
  application.accounts.clear();
}

}  // namespace berth
