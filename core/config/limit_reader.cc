#include "core/config/limit_reader.h"

#include <cstddef>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/config/scalars.h"
#include "core/text.h"

namespace berth::config {
namespace {

// Reads the names of one kind in one `limits` list, and checks their order.
class NameReader {
 public:
  NameReader(const NameKind& kind, Diagnostics& diagnostics)
      : kind_(kind), diagnostics_(diagnostics) {}

  std::vector<const YamlNode*> Read(Field list) {
    std::vector<const YamlNode*> names;
    for (const Field& entry : ReadList(list, diagnostics_)) {
      const std::optional<absl::string_view> name =
          ReadName(entry, diagnostics_);
      if (name.has_value() && Admit(*name, entry.at())) {
        names.push_back(entry.value);
      }
    }
    return names;
  }

 private:
  bool Admit(absl::string_view name, Offset at) {
    const auto refuse = [&](const auto&... cause) {
      diagnostics_.Error(at, kind_.word, " ", Quoted(name), cause...);
      return false;
    };
    const bool wildcard = name == kWildcard;
    if (!seen_.insert(name).second) {
      return refuse(" comes twice in these limits; keep one");
    }
    if (!wildcard && !kind_.matches(name)) {
      return refuse(" must be \"*\" or match ", kind_.pattern);
    }
    if (!wildcard && seen_.contains(kWildcard)) {
      return refuse(" follows \"*\"; put \"*\" last");
    }
    if (wildcard && &kind_ == &kGroups && seen_.size() == 1) {
      return refuse(
          " needs a named group before it; to limit all groups together, use "
          "the queue's own maximum");
    }
    return true;
  }

  const NameKind& kind_;
  Diagnostics& diagnostics_;
  absl::flat_hash_set<absl::string_view> seen_;
};

// A value of the wrong shape has been reported, and does not count as empty.
bool IsEmpty(Field field) {
  return !field.present() || (field.value->kind != YamlNode::Kind::kScalar &&
                              field.value->items.empty());
}

void CheckCompleteness(Field entry, const Record& record, const Limit& limit,
                       Diagnostics& diagnostics) {
  const std::string label = limit.description.empty()
                                ? "this limit"
                                : "limit " + Quoted(limit.description);
  if (IsEmpty(record["users"]) && IsEmpty(record["groups"])) {
    diagnostics.Error(entry.at(), label,
                      " names nobody; add \"users\" or \"groups\"");
  }
  const Field resources = record["maxresources"];
  if (limit.applications == 0 && IsEmpty(resources)) {
    diagnostics.Error(entry.at(), label,
                      " limits nothing; set \"maxapplications\" or "
                      "\"maxresources\"");
  }
  if (!limit.resources.empty() && AllZero(limit.resources)) {
    diagnostics.Error(resources.key->at, "every amount in ", resources.Label(),
                      " is 0; at least one must be more");
  }
}

bool SameNames(const std::vector<const YamlNode*>& a,
               const std::vector<const YamlNode*>& b) {
  return absl::c_equal(a, b, [](const YamlNode* x, const YamlNode* y) {
    return x->text == y->text;
  });
}

// The memory that one more name's copy of `resources` takes.
size_t BytesPerName(const Amounts& resources) {
  size_t bytes = sizeof(LimitConfig);
  for (const auto& [type, amount] : resources) {
    bytes += sizeof(NamedResource::value_type) + sizeof(Amounts::value_type) +
             amount.field.key->text.size();
  }
  return bytes;
}

}  // namespace

std::vector<Limit> ReadLimits(Field list, AmountReader& amounts,
                              Diagnostics& diagnostics) {
  std::vector<Limit> limits;
  NameReader users(kUsers, diagnostics);
  NameReader groups(kGroups, diagnostics);
  for (const Field& entry : ReadList(list, diagnostics)) {
    if (!Expect(entry, YamlNode::Kind::kMapping, diagnostics)) continue;
    const Record record(
        entry, "a limit",
        {"limit", "users", "groups", "maxresources", "maxapplications"},
        diagnostics);
    const Field count = record["maxapplications"];
    Limit limit = {
        .description = ReadText(record["limit"], diagnostics).value_or(""),
        .users = users.Read(record["users"]),
        .groups = groups.Read(record["groups"]),
        .resources = amounts.Read(record["maxresources"]),
        .applications = count.present() ? ReadCount(count, diagnostics) : 0,
        .applications_at = count.present() ? count.at() : entry.at(),
    };
    CheckCompleteness(entry, record, limit, diagnostics);
    limits.push_back(std::move(limit));
  }
  return limits;
}

bool SameLimits(const std::vector<Limit>& a, const std::vector<Limit>& b) {
  return absl::c_equal(a, b, [](const Limit& x, const Limit& y) {
    return x.description == y.description && SameNames(x.users, y.users) &&
           SameNames(x.groups, y.groups) && x.applications == y.applications &&
           ToNamed(x.resources) == ToNamed(y.resources);
  });
}

std::vector<LimitConfig> LimitPath::Enter(absl::string_view queue,
                                          const std::vector<Limit>& limits) {
  std::vector<LimitConfig> configs;
  // Kept aside at first: a queue's own `*` does not bound its named limits.
  std::vector<std::pair<absl::string_view, Bound>> added;
  for (const Limit& limit : limits) {
    for (const YamlNode* name : limit.*names_) {
      if (diagnostics_.exhausted()) break;
      Bound bound = Check(queue, name->text, limit);
      diagnostics_.Charge(BytesPerName(bound.resources), name->at,
                          "limits, with a copy for each name,");
      added.emplace_back(name->text, std::move(bound));
      configs.push_back({.name = name->text,
                         .max_resources = ToNamed(limit.resources),
                         .max_applications = limit.applications.value_or(0)});
    }
  }
  entered_.emplace_back();
  for (auto& [name, bound] : added) {
    bounds_[name].push_back(std::move(bound));
    entered_.back().push_back(name);
  }
  return configs;
}

void LimitPath::Leave() {
  for (const absl::string_view name : entered_.back()) {
    const auto stack = bounds_.find(name);
    stack->second.pop_back();
    if (stack->second.empty()) bounds_.erase(stack);
  }
  entered_.pop_back();
}

const LimitPath::Bound* LimitPath::Find(absl::string_view name) const {
  const auto stack = bounds_.find(name);
  return stack == bounds_.end() ? nullptr : &stack->second.back();
}

LimitPath::Bound LimitPath::Check(absl::string_view queue,
                                  absl::string_view name,
                                  const Limit& limit) const {
  Bound next = {limit.resources, limit.applications.value_or(0)};
  const Bound* named = Find(name);
  const Bound* bound = named != nullptr ? named : Find(kWildcard);
  if (bound == nullptr) return next;

  const auto refuse = [&](Offset at, const std::string& own,
                          const std::string& above) {
    diagnostics_.Error(
        at, "queue ", queue, ": the limit of ", kind_.word, " ", Quoted(name),
        " has ", own, ", but a queue above allows ",
        Quoted(named != nullptr ? name : kWildcard), " only ", above);
  };
  ForEachExcess(limit.resources, bound->resources,
                [&](const Amount& amount, const Amount& above) {
                  refuse(amount.field.at(), amount.ToString(),
                         above.ToString());
                });
  if (bound->applications > 0 &&
      (limit.applications == 0 || limit.applications > bound->applications)) {
    refuse(limit.applications_at,
           limit.applications == 0
               ? "no maxapplications"
               : absl::StrCat("maxapplications ", *limit.applications),
           absl::StrCat(bound->applications));
  }
  if (named != nullptr) {
    next.resources = Least(std::move(next.resources), named->resources);
  }
  return next;
}

}  // namespace berth::config
