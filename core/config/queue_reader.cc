#include "core/config/queue_reader.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/config/access_reader.h"
#include "core/config/limit_reader.h"
#include "core/config/names.h"
#include "core/config/properties.h"
#include "core/config/quota.h"
#include "core/config/scalars.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth::config {
namespace {

constexpr char kRoot[] = "root";

// A queue's mapping, with its name read.
struct QueueEntry {
  Record record;
  // As written; empty if it is missing or faulty.
  absl::string_view name;
  // Of the name, or else of the mapping.
  Offset at = 0;
};

// What a queue's children are read against.
struct Scope {
  // For messages. A long one is cut short in front.
  std::string path;
  size_t depth = 0;
  Quota quota;
  // The effective maximum. It belongs to this queue's frame or to one above.
  const Amounts* ceiling = nullptr;
  const Properties* properties = nullptr;
  // Whether an ACL on the path admits everyone.
  bool open = false;
};

std::string JoinPath(absl::string_view parent, absl::string_view name) {
  constexpr size_t kShownBytes = 200;
  if (parent.empty()) return std::string(name);
  std::string path =
      absl::StrCat(parent, ".", IsQueueName(name) ? name : Quoted(name));
  if (path.size() <= kShownBytes) return path;
  return "..." + path.substr(path.size() - kShownBytes);
}

QueueSettings ToSettings(const Quota& quota, Properties properties) {
  const QueuePolicy policy = ToPolicy(properties);
  return {.guaranteed = ToNamed(quota.guaranteed),
          .max = ToNamed(quota.max),
          .max_applications = quota.applications.value_or(0),
          .properties = std::move(properties),
          .policy = policy};
}

class TreeReader {
 public:
  TreeReader(AmountReader& amounts, Diagnostics& diagnostics)
      : amounts_(amounts),
        diagnostics_(diagnostics),
        user_limits_(kUsers, &Limit::users, diagnostics),
        group_limits_(kGroups, &Limit::groups, diagnostics) {}

  QueueTree Read(Field queues, Field limits) {
    partition_limits_ = limits;
    // A root that the file leaves out has nothing but the list of queues.
    const QueueEntry root =
        FindRoot(queues).value_or(QueueEntry{Record(queues), kRoot});
    CheckRoot(root);

    const Amounts no_ceiling;
    const Properties no_properties;
    QueueTree tree = {.index = {.declared_parent = true}};
    ReadQueue(root, {.ceiling = &no_ceiling, .properties = &no_properties},
              tree.root, tree.index);
    tree.limits_at = limits_at_;
    return tree;
  }

 private:
  std::optional<QueueEntry> ReadEntry(Field field) {
    if (!Expect(field, YamlNode::Kind::kMapping, diagnostics_))
      return std::nullopt;
    QueueEntry entry = {
        .record = Record(
            field, "a queue",
            {"name", "queues", "parent", "resources", "maxapplications",
             "submitacl", "adminacl", "properties", "childtemplate", "limits"},
            diagnostics_),
        .at = field.at()};
    const Field name = entry.record["name"];
    if (!name.present()) {
      diagnostics_.Error(entry.at, "this queue has no \"name\"");
    } else if (const auto text = ReadName(name, diagnostics_)) {
      entry.name = *text;
      entry.at = name.at();
      if (!IsQueueName(*text)) {
        diagnostics_.Error(entry.at, "queue name ", Quoted(*text),
                           " must match ", kQueueNamePattern,
                           absl::StrContains(*text, '.')
                               ? "; for a path, nest the queues"
                               : "");
      }
    }
    return entry;
  }

  std::optional<QueueEntry> FindRoot(Field queues) {
    const std::vector<Field> top = ReadList(queues, diagnostics_);
    if (top.size() != 1) return std::nullopt;
    std::optional<QueueEntry> entry = ReadEntry(top[0]);
    if (entry.has_value() && absl::EqualsIgnoreCase(entry->name, kRoot)) {
      return entry;
    }
    return std::nullopt;
  }

  void CheckRoot(const QueueEntry& root) {
    if (root.name != kRoot) {
      diagnostics_.Warn(root.at, Quoted(root.name),
                        " is read as \"root\", which YuniKorn needs in lower "
                        "case");
    }
    const Record resources = ReadResources(root.record, diagnostics_);
    for (const Field& field : {resources["guaranteed"], resources["max"]}) {
      if (!field.present()) continue;
      diagnostics_.Error(field.key->at, "root cannot have ", field.Label(),
                         ", since its resources are the sum of the nodes; set "
                         "it on a child queue");
    }
  }

  // Returns what the queue adds to the sum of its siblings' guarantees.
  Amounts ReadQueue(const QueueEntry& entry, const Scope& parent,
                    QueueConfig& queue, QueueIndex& index) {
    const Record& record = entry.record;
    queue.name = absl::AsciiStrToLower(entry.name);
    index.capitals |= queue.name != entry.name;
    index.declared_parent |=
        ReadBool(record["parent"], diagnostics_).value_or(false);

    Scope scope = {.path = JoinPath(parent.path, queue.name),
                   .depth = parent.depth + 1,
                   .ceiling = parent.ceiling,
                   .properties = &queue.settings.properties};
    scope.quota = ReadQuota(record, entry.at, "queue " + scope.path, amounts_,
                            diagnostics_);
    CheckQuota(scope.quota, parent.quota, *parent.ceiling, diagnostics_);
    Amounts ceiling;
    if (!scope.quota.max.empty() &&
        (record["queues"].present() || index.declared_parent)) {
      ceiling = Least(*parent.ceiling, scope.quota.max);
      scope.ceiling = &ceiling;
    }

    Properties properties = ReadProperties(
        record["properties"], scope.depth == 1 ? Owner::kRoot : Owner::kOther,
        diagnostics_);
    InheritProperties(*parent.properties, properties, entry.at, diagnostics_);
    queue.settings = ToSettings(scope.quota, std::move(properties));
    scope.open = ReadAcls(record, parent, queue);

    EnterLimits(record["limits"], scope, index, queue);
    Amounts sum = ReadChildren(record["queues"], scope, queue, index);
    user_limits_.Leave();
    group_limits_.Leave();
    CheckGuarantees(sum, scope.quota, *scope.ceiling, diagnostics_);

    queue.parent = index.parent();
    ReadTemplate(record["childtemplate"], scope, queue);
    return std::move(scope.quota.guaranteed.empty() ? sum
                                                    : scope.quota.guaranteed);
  }

  // Returns the sum of the children's guarantees.
  Amounts ReadChildren(Field list, const Scope& scope, QueueConfig& queue,
                       QueueIndex& index) {
    Amounts sum;
    for (const Field& field : ReadList(list, diagnostics_)) {
      const std::optional<QueueEntry> entry = ReadEntry(field);
      if (!entry.has_value()) continue;
      if (scope.depth == limits::kQueueDepth) {
        diagnostics_.Error(entry->at, "queue ", Quoted(entry->name),
                           " is deeper than the limit of ", limits::kQueueDepth,
                           " levels");
        continue;
      }
      QueueConfig child;
      QueueIndex child_index = {.capitals = index.capitals};
      AddTo(sum, ReadQueue(*entry, scope, child, child_index));
      const bool fresh =
          index.children.try_emplace(child.name, std::move(child_index)).second;
      if (!fresh && !child.name.empty()) {
        diagnostics_.Error(entry->at, "queue ", scope.path,
                           " already has a child named ", Quoted(entry->name),
                           "; names ignore case");
      } else if (scope.depth == 1 && child.name == kRecoveryQueueName) {
        diagnostics_.Warn(entry->at, "queue ", Quoted(entry->name),
                          " is ignored: under root that name is reserved for "
                          "forced applications");
      } else if (!diagnostics_.failed()) {
        queue.children.push_back(std::move(child));
      }
    }
    return sum;
  }

  // Returns whether everyone may submit to the queue.
  bool ReadAcls(const Record& record, const Scope& parent, QueueConfig& queue) {
    const Field submit = record["submitacl"];
    queue.submit_acl = ReadAcl(submit, diagnostics_);
    queue.admin_acl = ReadAcl(record["adminacl"], diagnostics_);
    const bool open = queue.submit_acl.everyone || queue.admin_acl.everyone;
    if (parent.open && !open && submit.present() &&
        !submit.value->text.empty()) {
      diagnostics_.Warn(submit.at(), "ACL ", Quoted(submit.value->text),
                        " keeps nobody out, because a queue above admits \"*\" "
                        "and a child cannot narrow access");
    }
    return parent.open || open;
  }

  void EnterLimits(Field list, const Scope& scope, const QueueIndex& index,
                   QueueConfig& queue) {
    std::vector<Limit> limits = ReadLimits(list, amounts_, diagnostics_);
    if (scope.depth == 1) {
      std::vector<Limit> shared =
          ReadLimits(partition_limits_, amounts_, diagnostics_);
      if (limits.empty()) {
        limits = std::move(shared);
        list = partition_limits_;
      } else if (!shared.empty() && !SameLimits(limits, shared)) {
        diagnostics_.Error(list.key->at,
                           "the \"limits\" of root differ from those of the "
                           "partition; keep one of the lists");
      }
    }
    if (!limits.empty()) {
      if (!limits_at_.has_value()) limits_at_ = list.key->at;
      if (index.capitals) {
        diagnostics_.Warn(list.key->at, "the \"limits\" of queue ", scope.path,
                          " are enforced, whereas YuniKorn ignores them "
                          "because the path is written with capitals");
      }
    }
    CheckLimitsFit(limits, scope.quota, diagnostics_);
    queue.user_limits = user_limits_.Enter(scope.path, limits);
    queue.group_limits = group_limits_.Enter(scope.path, limits);
  }

  void ReadTemplate(Field field, const Scope& scope, QueueConfig& queue) {
    if (!field.present()) return;
    const Record record(field, "a template",
                        {"maxapplications", "properties", "resources"},
                        diagnostics_);
    Properties properties =
        ReadProperties(record["properties"], Owner::kOther, diagnostics_);
    absl::erase_if(properties, [](const auto& property) {
      return property.first.empty() || property.second.empty();
    });
    if (!queue.parent) {
      diagnostics_.Warn(field.key->at, field.Label(), " is ignored, as queue ",
                        scope.path, " is a leaf; add parent: true");
      ReadCount(record["maxapplications"], diagnostics_);
      const Record resources = ReadResources(record, diagnostics_);
      amounts_.ReadIgnored(resources["guaranteed"]);
      amounts_.ReadIgnored(resources["max"]);
      return;
    }
    const Quota quota =
        ReadQuota(record, field.key->at, "the template of " + scope.path,
                  amounts_, diagnostics_);
    if (!quota.has_amounts && quota.applications == 0 && properties.empty()) {
      return;
    }
    CheckTemplate(quota, scope.quota, *scope.ceiling, diagnostics_);
    queue.child_template = ToSettings(quota, std::move(properties));
  }

  AmountReader& amounts_;
  Diagnostics& diagnostics_;
  LimitPath user_limits_;
  LimitPath group_limits_;
  Field partition_limits_;
  std::optional<Offset> limits_at_;
};

}  // namespace

QueueTree ReadQueueTree(Field queues, Field limits, AmountReader& amounts,
                        Diagnostics& diagnostics) {
  return TreeReader(amounts, diagnostics).Read(queues, limits);
}

}  // namespace berth::config
