#include "scheduler/views/controls.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/books/partition.h"

namespace berth {
namespace {

const char* ObjectOf(ControlKind kind) {
  return kind == ControlKind::kCordon  ? "node"
         : kind == ControlKind::kPause ? "queue"
                                       : "live application";
}

// Why the application cannot be moved to that queue, which may be null.
absl::Status CheckMove(const Application& application, const Queue* leaf,
                       const std::string& path) {
  if (leaf == nullptr)
    return absl::NotFoundError(
        absl::StrFormat("there is no queue %s", Quoted(path)));
  const auto refuse = [&](const char* cause) {
    return absl::FailedPreconditionError(
        absl::StrFormat("queue %s %s", leaf->path, cause));
  };
  if (!leaf->leaf) return refuse("is a parent; name one of its leaves");
  if (leaf->draining) return refuse("is draining, and takes no more work");
  if (IsRecoveryPath(leaf->path))
    return refuse("is only for replayed work that no other queue takes");
  if (application.gang != nullptr && application.gang->all_or_none() &&
      leaf->policy().sort == SortPolicy::kFair)
    return refuse("has application.sort.policy fair, and gangs need fifo");
  return absl::OkStatus();
}

bool HasObject(const Partition& partition, const ControlKey& key) {
  if (key.kind == ControlKind::kCordon)
    return partition.FindNode(key.name) != nullptr;
  if (key.kind == ControlKind::kPause)
    return FindQueue(partition.root, key.name) != nullptr;
  return partition.FindApplication(key.name) != nullptr;
}

// `wanted` is empty, bare or qualified.
bool IsMeant(const std::string& qualified, const std::string& wanted) {
  return wanted.empty() || qualified == wanted ||
         absl::EndsWith(qualified, "]" + wanted);
}

}  // namespace

absl::StatusOr<Control> ResolveControl(
    const std::vector<const Partition*>& partitions, const Controls& controls,
    Control wanted) {
  ControlKey& key = wanted.key;
  if (key.kind == ControlKind::kPause) absl::AsciiStrToLower(&key.name);
  // By qualified name. A partition that is not registered is null.
  std::map<std::string, const Partition*> found;
  for (const auto& [other, terms] : controls) {
    if (!wanted.terms.has_value() && other.kind == key.kind &&
        other.name == key.name && IsMeant(other.partition, key.partition))
      found[other.partition] = nullptr;
  }
  const bool lifts = !found.empty();
  for (const Partition* partition : partitions) {
    if (!lifts && IsMeant(partition->qualified_name, key.partition) &&
        HasObject(*partition, key))
      found[partition->qualified_name] = partition;
  }
  const std::string object =
      absl::StrCat(ObjectOf(key.kind), " ", Quoted(key.name));
  if (found.empty())
    return absl::NotFoundError(absl::StrCat(
        "there is no ", object,
        key.partition.empty() ? "" : " in partition " + Quoted(key.partition)));
  if (found.size() > 1) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "several partitions have a %s; name one of %s", object,
        absl::StrJoin(found, ", ", [](std::string* out, const auto& entry) {
          *out += Quoted(entry.first);
        })));
  }
  const auto& [name, partition] = *found.begin();
  key.partition = name;
  if (key.kind != ControlKind::kMove || !wanted.terms.has_value())
    return wanted;

  const Queue* leaf = FindQueue(partition->root, wanted.terms->queue);
  if (absl::Status fault = CheckMove(*partition->FindApplication(key.name),
                                     leaf, wanted.terms->queue);
      !fault.ok())
    return fault;
  wanted.terms->queue = leaf->path;
  wanted.terms->dynamic = leaf->config == nullptr;
  return wanted;
}

std::vector<std::string> DescribeControls(const Partition& partition,
                                          const Application& application) {
  std::vector<std::string> lines;
  for (const ControlKind kind : kApplicationControls) {
    if (const ControlTerms* terms = partition.FindControl(kind, application.id))
      lines.push_back("it is " + Describe(kind, *terms));
  }
  if (const Queue* queue = partition.FindPaused(application.queue))
    lines.push_back(absl::StrCat(
        "queue ", queue->path, " is ",
        Describe(ControlKind::kPause,
                 *partition.FindControl(ControlKind::kPause, queue->path))));
  return lines;
}

}  // namespace berth
