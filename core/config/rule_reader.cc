#include "core/config/rule_reader.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/config/access_reader.h"
#include "core/config/names.h"
#include "core/config/scalars.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth::config {
namespace {

constexpr char kRootPath[] = "root";

// One rule of a chain, not yet tied to its parent.
struct Link {
  RuleConfig rule;
  Field value;
  // Whether its kind and value were understood.
  bool sound = false;
};

// Outermost parent first.
using Chain = std::vector<Link>;

bool StartsAtRoot(absl::string_view value) {
  return value == kRootPath || absl::StartsWith(value, "root.");
}

std::optional<RuleKind> ReadKind(Field rule, Field name,
                                 Diagnostics& diagnostics) {
  if (!name.present()) {
    diagnostics.Error(rule.at(),
                      "this rule has no \"name\"; use provided, user, tag or "
                      "fixed");
  }
  const std::optional<absl::string_view> text = ReadText(name, diagnostics);
  if (!text.has_value()) return std::nullopt;
  std::vector<absl::string_view> names;
  for (const RuleKind kind : {RuleKind::kProvided, RuleKind::kUser,
                              RuleKind::kTag, RuleKind::kFixed}) {
    if (absl::EqualsIgnoreCase(*text, RuleName(kind))) return kind;
    names.emplace_back(RuleName(kind));
  }
  diagnostics.Error(name.at(), "unknown rule ", Quoted(*text), "; ",
                    Suggest(*text, names));
  return std::nullopt;
}

bool CheckFixedValue(const Link& link, bool has_parent,
                     Diagnostics& diagnostics) {
  const std::string& value = link.rule.value;
  const std::string written = Quoted(link.value.value->text);
  for (const absl::string_view part : absl::StrSplit(value, '.')) {
    if (IsQueueName(part)) continue;
    diagnostics.Error(link.value.at(), "each part of the fixed queue ", written,
                      " must match ", kQueueNamePattern);
    return false;
  }
  if (StartsAtRoot(value) && has_parent) {
    diagnostics.Error(link.value.at(), "the fixed queue ", written,
                      " starts at root, so its rule cannot have a \"parent\"");
    return false;
  }
  if (!StartsAtRoot(value) && absl::StartsWith(value, kRootPath)) {
    diagnostics.Warn(link.value.at(), "the fixed queue ", written,
                     " is a name below root or the parent rule, whereas "
                     "YuniKorn takes it for a whole path");
  }
  return true;
}

// Any text may name a tag, but those that shims send are like label keys. A
// rule for another never matches, and nothing else would say so.
void CheckTagName(const Link& link, Diagnostics& diagnostics) {
  const std::string& name = link.rule.value;
  if (std::ranges::all_of(name, absl::ascii_isgraph) &&
      !absl::StrContains(".,;:", name.back())) {
    return;
  }
  diagnostics.Warn(
      link.value.at(), "the tag name ", Quoted(link.value.value->text),
      " has a blank, a character outside ASCII or final punctuation; "
      "the rule matches only a tag that is spelt so");
}

Link ReadLink(Field field, const Record& record, Diagnostics& diagnostics) {
  Link link = {.value = record["value"]};
  link.rule.create = ReadBool(record["create"], diagnostics).value_or(false);
  link.rule.filter = ReadFilter(record["filter"], diagnostics);
  const std::optional<RuleKind> kind =
      ReadKind(field, record["name"], diagnostics);
  const std::optional<absl::string_view> value =
      link.value.present() ? ReadName(link.value, diagnostics) : "";
  if (!kind.has_value() || !value.has_value()) return link;

  link.rule.kind = *kind;
  if (kind == RuleKind::kProvided || kind == RuleKind::kUser) {
    link.sound = true;
  } else if (value->empty()) {
    diagnostics.Error(
        record["name"].at(), "rule \"", RuleName(*kind),
        "\" needs a \"value\": ",
        kind == RuleKind::kTag ? "a tag, such as namespace" : "a queue");
  } else {
    link.rule.value = absl::AsciiStrToLower(*value);
    if (kind == RuleKind::kTag) CheckTagName(link, diagnostics);
    link.sound = kind == RuleKind::kTag ||
                 CheckFixedValue(link, record["parent"].present(), diagnostics);
  }
  return link;
}

Chain ReadChain(Field field, Diagnostics& diagnostics) {
  Chain chain;
  while (Expect(field, YamlNode::Kind::kMapping, diagnostics)) {
    const Record record(field, "a rule",
                        {"name", "value", "create", "parent", "filter"},
                        diagnostics);
    chain.push_back(ReadLink(field, record, diagnostics));
    field = record["parent"];
  }
  std::reverse(chain.begin(), chain.end());
  return chain;
}

// The least depth of a queue that the chain yields.
size_t Depth(const Chain& chain) {
  size_t depth = StartsAtRoot(chain.front().rule.value) ? 0 : 1;
  for (const Link& link : chain) {
    const std::string& value = link.rule.value;
    depth += link.rule.kind == RuleKind::kFixed
                 ? 1 + std::count(value.begin(), value.end(), '.')
                 : 1;
  }
  return depth;
}

// The path that the `fixed` rules at the start of a chain spell.
struct FixedPath {
  std::string path;
  // Of the last of their values.
  Offset at = 0;
  // Whether other rules go on below it.
  bool followed = false;
  // Of the top rule.
  bool create = false;
};

FixedPath SpellPath(const Chain& chain) {
  FixedPath fixed = {.path = kRootPath, .create = chain.back().rule.create};
  for (const Link& link : chain) {
    if (link.rule.kind != RuleKind::kFixed) {
      fixed.followed = true;
      break;
    }
    if (StartsAtRoot(link.rule.value)) {
      fixed.path = link.rule.value;
    } else {
      absl::StrAppend(&fixed.path, ".", link.rule.value);
    }
    fixed.at = link.value.at();
  }
  return fixed;
}

void CheckConfiguredPath(const FixedPath& fixed, const QueueIndex& queue,
                         Diagnostics& diagnostics) {
  const std::string label = "the fixed queue " + Quoted(fixed.path);
  if (fixed.followed && !queue.parent()) {
    diagnostics.Error(fixed.at, label,
                      " is a leaf, but other rules put queues under it; give "
                      "it parent: true");
  } else if (!fixed.followed && queue.declared_parent) {
    diagnostics.Error(fixed.at, label,
                      " is a parent, and applications run only in leaves");
  } else if (!fixed.followed && queue.parent()) {
    diagnostics.Warn(fixed.at, label,
                     " has children, so this rule never matches");
  } else if (queue.capitals && !fixed.create) {
    diagnostics.Warn(fixed.at, label,
                     " is configured with capitals, so YuniKorn does not find "
                     "it and refuses this file");
  } else if (fixed.followed && !queue.declared_parent && !queue.capitals) {
    diagnostics.Warn(fixed.at, label,
                     " lacks parent: true, so YuniKorn refuses this file");
  }
}

void CheckPath(const FixedPath& fixed, const QueueIndex& root,
               Diagnostics& diagnostics) {
  const std::vector<std::string> parts = absl::StrSplit(fixed.path, '.');
  if (parts.size() > 1 && parts[1] == kRecoveryQueueName) {
    diagnostics.Warn(fixed.at, "this rule never matches: \"root.",
                     kRecoveryQueueName,
                     "\" is reserved for forced applications");
    return;
  }
  const QueueIndex* queue = &root;
  for (size_t i = 1; i < parts.size(); ++i) {
    const auto child = queue->children.find(parts[i]);
    if (child != queue->children.end()) {
      queue = &child->second;
      continue;
    }
    if (!queue->parent()) {
      diagnostics.Error(fixed.at, "the fixed queue ", Quoted(fixed.path),
                        " cannot exist, because ", Quoted(parts[i - 1]),
                        " is a leaf; give that parent: true");
    } else if (!fixed.create) {
      diagnostics.Error(fixed.at, "the fixed queue ", Quoted(fixed.path),
                        " is not configured; add it, or give the ",
                        "rule create: true");
    }
    return;
  }
  CheckConfiguredPath(fixed, *queue, diagnostics);
}

void CheckChain(const Chain& chain, Offset at, const QueueIndex& root,
                Diagnostics& diagnostics) {
  if (Depth(chain) > limits::kQueueDepth) {
    diagnostics.Error(at, "this rule yields queues deeper than the limit of ",
                      limits::kQueueDepth, " levels");
    return;
  }
  const Link& first = chain.front();
  if (first.rule.kind != RuleKind::kFixed ||
      std::any_of(chain.begin(), chain.end(),
                  [](const Link& link) { return !link.sound; })) {
    return;
  }
  if (first.rule.value == kRootPath && chain.size() > 1) {
    diagnostics.Warn(first.value.at(),
                     "a fixed parent \"root\" yields root.root; remove the "
                     "parent rule to place queues under root");
  }
  CheckPath(SpellPath(chain), root, diagnostics);
}

RuleConfig Join(Chain chain) {
  for (size_t i = 1; i < chain.size(); ++i) {
    chain[i].rule.parent =
        std::make_shared<const RuleConfig>(std::move(chain[i - 1].rule));
  }
  return std::move(chain.back().rule);
}

}  // namespace

std::vector<RuleConfig> ReadRules(Field list, const QueueIndex& root,
                                  Diagnostics& diagnostics) {
  std::vector<RuleConfig> rules;
  for (const Field& field : ReadList(list, diagnostics)) {
    Chain chain = ReadChain(field, diagnostics);
    if (chain.empty()) continue;
    CheckChain(chain, field.at(), root, diagnostics);
    if (!diagnostics.failed()) rules.push_back(Join(std::move(chain)));
  }
  if (rules.empty()) rules.push_back({.kind = RuleKind::kProvided});
  return rules;
}

}  // namespace berth::config
