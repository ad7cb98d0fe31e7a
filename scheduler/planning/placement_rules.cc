#include "scheduler/planning/placement_rules.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/config/names.h"
#include "core/text.h"
#include "scheduler/books/partition.h"

namespace berth {
namespace {

// What one rule makes of an application.
struct Verdict {
  enum class Kind { kMatch, kNextRule, kReject };

  Kind kind = Kind::kNextRule;
  // The path for a match, else the reason.
  std::string text;
};

Verdict Match(std::string path) {
  return {Verdict::Kind::kMatch, std::move(path)};
}
Verdict NextRule(std::string why) {
  return {Verdict::Kind::kNextRule, std::move(why)};
}
Verdict Reject(std::string why) {
  return {Verdict::Kind::kReject, std::move(why)};
}

// The name as the rule finds it, not yet a path.
Verdict FindName(const RuleConfig& rule, const NewApplication& application) {
  switch (rule.kind) {
    case RuleKind::kProvided:
      if (application.queue.empty()) return NextRule("no queue was asked for");
      return Match(application.queue);
    case RuleKind::kUser:
      return Match(application.submitter.user);
    case RuleKind::kTag: {
      const std::string* tag =
          FindTagIgnoringCase(application.tags, rule.value);
      if (tag != nullptr && !tag->empty()) return Match(*tag);
      return NextRule(absl::StrCat("there is no tag ", Quoted(rule.value)));
    }
    case RuleKind::kFixed:
      break;
  }
  return Match(rule.value);
}

// The path that the rule and its parents spell. It exists or may be created.
Verdict FindPath(const RuleConfig& rule, const NewApplication& application,
                 const Queue& root) {
  if (!rule.filter.Passes(application.submitter)) {
    return NextRule("its filter leaves this user out");
  }
  Verdict name = FindName(rule, application);
  if (name.kind != Verdict::Kind::kMatch) return name;

  const bool qualified =
      rule.kind != RuleKind::kUser && absl::StartsWith(name.text, "root.");
  if (!qualified && rule.kind != RuleKind::kFixed) {
    absl::StrReplaceAll({{".", "_dot_"}}, &name.text);
  }
  for (absl::string_view part : absl::StrSplit(name.text, '.')) {
    if (!IsQueueName(part)) {
      return Reject(absl::StrFormat("the queue name %s does not match %s",
                                    Quoted(part), kQueueNamePattern));
    }
  }
  std::string path = absl::AsciiStrToLower(name.text);
  if (!qualified) {
    Verdict parent = rule.parent == nullptr
                         ? Match(root.path)
                         : FindPath(*rule.parent, application, root);
    if (parent.kind != Verdict::Kind::kMatch) {
      parent.text = absl::StrCat("parent rule: ", parent.text);
      return parent;
    }
    const Queue* above = FindQueue(root, parent.text);
    if (above != nullptr && above->leaf) {
      return Reject(
          absl::StrCat("the parent rule gave the leaf ", above->path));
    }
    path = absl::StrCat(parent.text, ".", path);
  }
  if (!rule.create && FindQueue(root, path) == nullptr) {
    return NextRule(
        absl::StrCat(path, " does not exist and the rule does not create"));
  }
  return Match(std::move(path));
}

bool MaySubmit(const Queue& queue, const Submitter& submitter) {
  for (const Queue* at = &queue; at != nullptr; at = at->parent) {
    if (at->config != nullptr && (at->config->submit_acl.Admits(submitter) ||
                                  at->config->admin_acl.Admits(submitter))) {
      return true;
    }
  }
  return false;
}

// Whether the queue at `path` can take the application, or be made for it.
Verdict CheckPath(const std::string& path, const Submitter& submitter,
                  const Partition& partition) {
  if (IsRecoveryPath(path)) {
    return NextRule(
        absl::StrCat(kRecoveryPath, " is only for forced applications"));
  }
  const Queue& queue = *FindDeepest(partition.root, path);
  const bool exists = queue.path == path;
  if (exists && !queue.leaf)
    return NextRule(absl::StrCat(path, " is a parent"));
  if (exists && queue.draining) {
    return NextRule(absl::StrCat(path, " is draining"));
  }
  if (!MaySubmit(queue, submitter)) {
    return NextRule(absl::StrFormat("no ACL of %s or above admits user %s",
                                    queue.path, Quoted(submitter.user)));
  }
  if (!exists && (queue.leaf || queue.draining)) {
    return Reject(absl::StrFormat("%s cannot be created under %s, which is %s",
                                  path, queue.path,
                                  queue.leaf ? "a leaf" : "draining"));
  }
  if (std::cmp_greater_equal(std::ranges::count(path, '.'),
                             limits::kQueueDepth)) {
    return Reject(absl::StrFormat("%s is past the limit of %d queue levels",
                                  Quoted(path), limits::kQueueDepth));
  }
  if (!exists && partition.queue_count >= partition.options.most.queues) {
    return Reject(
        absl::StrFormat("%s would pass the limit of %d queues in a partition",
                        Quoted(path), partition.options.most.queues));
  }
  return Match(path);
}

// Null unless `path` is a leaf that exists, and not the recovery queue.
const Queue* FindLeaf(const Queue& root, absl::string_view path) {
  const Queue* queue = FindQueue(root, path);
  return queue != nullptr && queue->leaf && !IsRecoveryPath(queue->path)
             ? queue
             : nullptr;
}

// The leaf that the application asks for, by its path or its name below root.
const Queue* FindNamedLeaf(const Queue& root,
                           const NewApplication& application) {
  const Queue* leaf = FindLeaf(root, application.queue);
  return leaf != nullptr
             ? leaf
             : FindLeaf(root, absl::StrCat("root.", application.queue));
}

// Sets `own` to where a forced application belongs if no rule takes it: the
// leaf that it names, or else the first that a rule gave and that refused it.
Verdict TryRules(const Partition& partition, const NewApplication& application,
                 std::vector<std::string>& steps, const Queue*& own) {
  const Queue* named =
      application.forced ? FindNamedLeaf(partition.root, application) : nullptr;
  own = named;
  if (partition.draining) {
    steps.push_back(
        absl::StrFormat("partition %s is draining", Quoted(partition.name)));
    return Reject("");
  }
  for (const RuleConfig& rule : partition.config->rules) {
    Verdict verdict = FindPath(rule, application, partition.root);
    if (verdict.kind == Verdict::Kind::kMatch) {
      const Queue* leaf =
          application.forced ? FindLeaf(partition.root, verdict.text) : nullptr;
      if (own == nullptr) own = leaf;
      // Its work runs there already, so it counts there whatever the ACL.
      if (leaf == nullptr || leaf != named)
        verdict = CheckPath(verdict.text, application.submitter, partition);
    }
    steps.push_back(absl::StrFormat("rule %d (%s): %s", steps.size() + 1,
                                    RuleName(rule.kind), verdict.text));
    if (verdict.kind != Verdict::Kind::kNextRule) return verdict;
  }
  return NextRule("");
}

}  // namespace

QueuePlacement FindQueuePlacement(const Partition& partition,
                                  const NewApplication& application) {
  constexpr char kDefaultPath[] = "root.default";
  QueuePlacement placement;
  const Queue* own = nullptr;
  Verdict verdict = TryRules(partition, application, placement.steps, own);
  // A forced application that names a queue which is gone did not run here.
  const bool may_default =
      !application.forced || (own == nullptr && application.queue.empty());
  if (verdict.kind == Verdict::Kind::kNextRule && may_default &&
      FindQueue(partition.root, kDefaultPath) != nullptr) {
    verdict = CheckPath(kDefaultPath, application.submitter, partition);
    placement.steps.push_back(absl::StrCat("default queue: ", verdict.text));
  }
  if (verdict.kind != Verdict::Kind::kMatch && application.forced) {
    // Its work runs whatever the rules say, and must be charged somewhere.
    verdict = Match(own != nullptr ? own->path : kRecoveryPath);
    placement.steps.push_back(absl::StrCat("forced: ", verdict.text));
  }
  if (verdict.kind == Verdict::Kind::kMatch) {
    placement.creates = FindQueue(partition.root, verdict.text) == nullptr;
    placement.queue = std::move(verdict.text);
  }
  return placement;
}

}  // namespace berth
