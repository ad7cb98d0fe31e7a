#include "core/config/properties.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/config/duration.h"
#include "core/config/scalars.h"
#include "core/config/suggest.h"
#include "core/limits.h"
#include "core/selector.h"
#include "core/text.h"

namespace berth::config {
namespace {

constexpr char kPriorityPolicy[] = "priority.policy";
constexpr char kPriorityOffset[] = "priority.offset";
constexpr char kPreemptionPolicy[] = "preemption.policy";
constexpr char kUsageFactor[] = "berth.io/usage.factor";
constexpr char kUsageName[] = "berth.io/usage.name";
constexpr char kNodeSelector[] = "berth.io/node-selector";
constexpr char kDurationForm[] = "a positive duration such as 30s or 1m30s";

// What one entry of a Properties takes besides its text.
constexpr size_t kEntryBytes = 2 * sizeof(std::string);

template <typename Integer>
std::optional<Integer> ParseDecimal(absl::string_view value) {
  Integer number = 0;
  if (value != absl::StripAsciiWhitespace(value) ||
      !absl::SimpleAtoi(value, &number)) {
    return std::nullopt;
  }
  return number;
}

// Each of these returns whether `value` is valid. The setters put it in their
// part of `policy`, which must hold the default; a bad value leaves that.

bool SetSortPolicy(absl::string_view value, QueuePolicy& policy) {
  if (value == "fair") policy.sort = SortPolicy::kFair;
  return value == "fair" || value == "fifo" || value == "stateaware";
}

bool SetSortPriority(absl::string_view value, QueuePolicy& policy) {
  policy.priority_first = !absl::EqualsIgnoreCase(value, "disabled");
  return !policy.priority_first || absl::EqualsIgnoreCase(value, "enabled");
}

bool SetPriorityPolicy(absl::string_view value, QueuePolicy& policy) {
  policy.priority_fence = absl::EqualsIgnoreCase(value, "fence");
  return policy.priority_fence || absl::EqualsIgnoreCase(value, "default");
}

bool SetPriorityOffset(absl::string_view value, QueuePolicy& policy) {
  const std::optional<int32_t> offset = ParseDecimal<int32_t>(value);
  policy.priority_offset = offset.value_or(0);
  return offset.has_value();
}

bool SetPreemptionPolicy(absl::string_view value, QueuePolicy& policy) {
  if (absl::EqualsIgnoreCase(value, "fence")) {
    policy.preemption = PreemptionPolicy::kFence;
  } else if (absl::EqualsIgnoreCase(value, "disabled")) {
    policy.preemption = PreemptionPolicy::kDisabled;
  } else {
    return absl::EqualsIgnoreCase(value, "default");
  }
  return true;
}

bool IsDelay(absl::string_view value, QueuePolicy& /*policy*/) {
  return ParseGoDuration(value) > absl::ZeroDuration();
}

template <absl::Duration QueuePolicy::* kDelay>
bool SetDelay(absl::string_view value, QueuePolicy& policy) {
  if (!IsDelay(value, policy)) return false;
  policy.*kDelay = *ParseGoDuration(value);
  return true;
}

bool IsCount(absl::string_view value, QueuePolicy& /*policy*/) {
  return ParseDecimal<uint64_t>(value).has_value();
}

bool SetQueueOrder(absl::string_view value, QueuePolicy& policy) {
  policy.order_by_history = absl::EqualsIgnoreCase(value, "history");
  return policy.order_by_history || absl::EqualsIgnoreCase(value, "fair");
}

bool SetUsageFactor(absl::string_view value, QueuePolicy& policy) {
  double factor = 0;
  if (!absl::SimpleAtod(value, &factor) || !std::isfinite(factor) || factor < 1)
    return false;
  policy.usage_factor = factor;
  return true;
}

bool SetUsageName(absl::string_view value, QueuePolicy& policy) {
  policy.usage_name = std::string(value);
  return !value.empty();
}

bool SetTimeLimit(absl::string_view value, QueuePolicy& policy) {
  return absl::EqualsIgnoreCase(value, "none") ||
         SetDelay<&QueuePolicy::time_limit>(value, policy);
}

bool SetPatience(absl::string_view value, QueuePolicy& policy) {
  const std::optional<absl::Duration> patience = ParseGoDuration(value);
  if (patience >= absl::ZeroDuration()) policy.patience = patience;
  return policy.patience.has_value() || absl::EqualsIgnoreCase(value, "auto");
}

bool SetShareBy(absl::string_view value, QueuePolicy& policy) {
  policy.share_by_user = absl::EqualsIgnoreCase(value, "user");
  return policy.share_by_user || absl::EqualsIgnoreCase(value, "application");
}

bool SetWithin(absl::string_view value, QueuePolicy& policy) {
  policy.preempts_within = absl::EqualsIgnoreCase(value, "lower-priority");
  return policy.preempts_within || absl::EqualsIgnoreCase(value, "never");
}

bool SetYield(absl::string_view value, QueuePolicy& policy) {
  policy.scavenger = absl::EqualsIgnoreCase(value, "always");
  return policy.scavenger || absl::EqualsIgnoreCase(value, "default");
}

bool SetMinRuntime(absl::string_view value, QueuePolicy& policy) {
  return ParseGoDuration(value) == absl::ZeroDuration() ||
         SetDelay<&QueuePolicy::min_runtime>(value, policy);
}

bool SetNodeSelector(absl::string_view value, QueuePolicy& policy) {
  if (NodeSelector::Parse(value).ok())
    policy.node_selector = std::string(value);
  return policy.node_selector.has_value();
}

bool SetTopology(absl::string_view value, QueuePolicy& policy) {
  // A list of names is a selector that only asks whether they exist.
  const absl::StatusOr<NodeSelector> names = NodeSelector::Parse(value);
  if (!names.ok() || names->requirements().size() > limits::kTopologyLevels)
    return false;
  std::vector<std::string> levels;
  for (const NodeSelector::Requirement& name : names->requirements()) {
    if (name.negated || !name.values.empty() ||
        std::ranges::count(levels, name.key) > 0)
      return false;
    levels.push_back(name.key);
  }
  policy.topology = std::move(levels);
  return true;
}

struct Property {
  const char* name;
  bool (*set)(absl::string_view value, QueuePolicy& policy);
  // For the message about a bad value. Without a fallback, that is an error.
  const char* form;
  const char* fallback = nullptr;
};

constexpr Property kProperties[] = {
    {"application.sort.policy", SetSortPolicy, "fifo or fair", "fifo"},
    {"application.sort.priority", SetSortPriority, "enabled or disabled",
     "enabled"},
    {kPriorityPolicy, SetPriorityPolicy, "default or fence", "default"},
    {kPriorityOffset, SetPriorityOffset, "a 32-bit integer", "0"},
    {kPreemptionPolicy, SetPreemptionPolicy, "default, fence or disabled",
     "default"},
    {"preemption.delay", SetDelay<&QueuePolicy::preemption_delay>,
     kDurationForm, "30s"},
    {"quota.preemption.delay", SetDelay<&QueuePolicy::quota_preemption_delay>,
     kDurationForm, "off"},
    {"berth.io/queue.order", SetQueueOrder, "history or fair", "fair"},
    {kUsageFactor, SetUsageFactor, "a number of at least 1", "1"},
    {kUsageName, SetUsageName, "a name", "the queue's path"},
    {"berth.io/time-limit", SetTimeLimit,
     "none or a positive duration such as 90m or 48h"},
    {"berth.io/reservation.patience", SetPatience,
     "auto or a duration such as 0s or 2h"},
    {"berth.io/share-by", SetShareBy, "user or application"},
    {"berth.io/preemption.within", SetWithin, "lower-priority or never"},
    {"berth.io/preemption.yield", SetYield, "always or default"},
    {"berth.io/preemption.min-runtime", SetMinRuntime,
     "a duration such as 0s or 20m"},
    {kNodeSelector, SetNodeSelector, "a node selector"},
    {kTopologyProperty, SetTopology,
     "up to 8 different node attributes, widest first, such as "
     "\"zone,block,rack\""},
    // These two are accepted, and have no effect.
    {"application.unschedasks.backoff", IsCount, "a count", "0"},
    {"application.unschedasks.backoff.delay", IsDelay, kDurationForm, "30s"},
};

void CheckProperty(Field entry, Diagnostics& diagnostics) {
  const std::string& name = entry.key->text;
  const std::string& value = entry.value->text;
  std::vector<absl::string_view> names;
  for (const Property& property : kProperties) {
    names.emplace_back(property.name);
    if (name != property.name) continue;
    QueuePolicy scratch;
    if (property.set(value, scratch)) return;
    if (name == kNodeSelector) {
      diagnostics.Error(entry.at(), name, ": ",
                        NodeSelector::Parse(value).status().message());
    } else if (property.fallback == nullptr) {
      diagnostics.Error(entry.at(), name, " must be ", property.form, ", not ",
                        Quoted(value));
    } else {
      diagnostics.Warn(entry.at(), name, " must be ", property.form, ", so ",
                       Quoted(value), " is read as ", property.fallback);
    }
    return;
  }
  const bool misspelt = NearestWord(name, names).has_value();
  diagnostics.Warn(entry.key->at, "unknown property ", entry.Label(),
                   " has no effect",
                   misspelt ? "; " + Suggest(name, names) : "");
}

// Fences and offsets belong to the queue that sets them.
absl::string_view InheritedValue(absl::string_view name,
                                 absl::string_view value) {
  if (name == kPriorityOffset) return "0";
  if (name == kPriorityPolicy || (name == kPreemptionPolicy &&
                                  !absl::EqualsIgnoreCase(value, "disabled"))) {
    return "default";
  }
  return value;
}

}  // namespace

Properties ReadProperties(Field mapping, Owner owner,
                          Diagnostics& diagnostics) {
  Properties properties;
  for (const Field& entry :
       ReadMapping(mapping, KeyCase::kExact, diagnostics)) {
    const std::optional<absl::string_view> value = ReadName(entry, diagnostics);
    if (!value.has_value()) continue;
    CheckProperty(entry, diagnostics);
    if (owner != Owner::kRoot && entry.key->text == kTopologyProperty) {
      diagnostics.Error(entry.key->at, kTopologyProperty,
                        " describes the whole partition; set it on root");
    }
    properties.emplace(entry.key->text, *value);
  }
  return properties;
}

void InheritProperties(const Properties& parent, Properties& own, Offset at,
                       Diagnostics& diagnostics) {
  for (const auto& [name, value] : parent) {
    if (name == kUsageFactor || name == kUsageName || name == kTopologyProperty)
      continue;
    if (!diagnostics.Charge(kEntryBytes + name.size() + value.size(), at,
                            "inherited properties")) {
      return;
    }
    own.try_emplace(name, InheritedValue(name, value));
  }
}

QueuePolicy ToPolicy(const Properties& properties) {
  QueuePolicy policy;
  for (const Property& property : kProperties) {
    const auto entry = properties.find(property.name);
    if (entry != properties.end()) property.set(entry->second, policy);
  }
  return policy;
}

}  // namespace berth::config
