#include "scheduler/views/config_changes.h"

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"

namespace berth {
namespace {

// Values as text by key. An empty one is not set.
using Facts = absl::btree_map<std::string, std::string>;

std::string Count(int64_t count) {
  return count == 0 ? "" : absl::StrCat(count);
}

void AddSettings(Facts& facts, const std::string& prefix,
                 const QueueSettings& settings) {
  facts[prefix + "guaranteed"] = FormatResource(settings.guaranteed);
  facts[prefix + "max"] = FormatResource(settings.max);
  facts[prefix + "maxapplications"] = Count(settings.max_applications);
  for (const auto& [name, value] : settings.properties) {
    facts[absl::StrCat(prefix, "property ", name)] = value;
  }
}

void AddLimits(Facts& facts, absl::string_view kind,
               const std::vector<LimitConfig>& limits) {
  for (const LimitConfig& limit : limits) {
    facts[absl::StrCat(kind, " ", limit.name, " maxresources")] =
        FormatResource(limit.max_resources);
    facts[absl::StrCat(kind, " ", limit.name, " maxapplications")] =
        Count(limit.max_applications);
  }
}

Facts FactsOf(const QueueConfig& queue) {
  const auto acl = [](const Acl& value) {
    return value == Acl() ? "" : absl::StrCat("\"", value.ToString(), "\"");
  };
  Facts facts = {{"type", queue.parent ? "parent" : "leaf"},
                 {"submitacl", acl(queue.submit_acl)},
                 {"adminacl", acl(queue.admin_acl)}};
  AddSettings(facts, "", queue.settings);
  if (queue.child_template.has_value())
    AddSettings(facts, "childtemplate ", *queue.child_template);
  AddLimits(facts, "user", queue.user_limits);
  AddLimits(facts, "group", queue.group_limits);
  // The first group that a user is in is the one charged.
  if (queue.group_limits.size() > 1) {
    facts["order of groups"] =
        absl::StrJoin(queue.group_limits, ",",
                      [](std::string* out, const LimitConfig& limit) {
                        out->append(limit.name);
                      });
  }
  return facts;
}

std::string Describe(const RuleConfig& rule) {
  std::string text = RuleName(rule.kind);
  if (!rule.value.empty()) absl::StrAppend(&text, " ", rule.value);
  if (rule.create) text += ", create";
  const Filter& filter = rule.filter;
  if (filter.deny || !filter.users.entries.empty() ||
      !filter.groups.entries.empty()) {
    absl::StrAppendFormat(&text, ", %s users [%s] groups [%s]",
                          filter.deny ? "deny" : "allow",
                          absl::StrJoin(filter.users.entries, ","),
                          absl::StrJoin(filter.groups.entries, ","));
  }
  if (rule.parent != nullptr)
    absl::StrAppend(&text, ", under (", Describe(*rule.parent), ")");
  return text;
}

Facts FactsOf(const PartitionConfig& partition) {
  const NodeSortConfig& sort = partition.node_sort;
  Facts facts = {
      {"nodesortpolicy", sort.policy == NodeSortPolicy::kDefault ? ""
                         : sort.policy == NodeSortPolicy::kFair  ? "fair"
                                                                : "binpacking"},
      {"resourceweights",
       absl::StrJoin(sort.weights, ",", absl::PairFormatter("="))},
      {"preemption", partition.preemption_enabled ? "enabled" : "disabled"},
      {"quota preemption",
       partition.quota_preemption_enabled ? "enabled" : "disabled"},
      {"usergroupresolver",
       partition.resolver == Resolver::kSystem ? "os" : ""}};
  for (size_t i = 0; i < partition.rules.size(); ++i) {
    facts[absl::StrCat("placement rule ", i + 1)] =
        Describe(partition.rules[i]);
  }
  return facts;
}

std::vector<std::string> Compare(Facts from, Facts to) {
  for (const auto& fact : to) from.try_emplace(fact.first);
  const auto shown = [](const std::string& value) {
    return value.empty() ? "none" : value;
  };
  std::vector<std::string> lines;
  for (const auto& [key, value] : from) {
    if (value == to[key]) continue;
    lines.push_back(Printable(
        absl::StrCat(key, ": ", shown(value), " -> ", shown(to[key]))));
  }
  return lines;
}

}  // namespace

std::vector<std::string> DescribeChanges(const PartitionConfig& from,
                                         const PartitionConfig& to) {
  return Compare(FactsOf(from), FactsOf(to));
}

std::vector<std::string> DescribeChanges(const QueueConfig& from,
                                         const QueueConfig& to) {
  return Compare(FactsOf(from), FactsOf(to));
}

}  // namespace berth
