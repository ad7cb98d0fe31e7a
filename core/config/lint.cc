#include "core/config/lint.h"

#include <algorithm>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/config/suggest.h"
#include "core/text.h"

namespace berth {
namespace {

bool AdmitsAnyone(const QueueConfig& queue) {
  return queue.submit_acl != Acl() || queue.admin_acl != Acl();
}

// Whether an ACL opens a leaf, or with `create` a parent to make one in.
bool HasOpenQueue(const QueueConfig& queue, bool create, bool open) {
  open |= AdmitsAnyone(queue);
  return (open && (create || !queue.parent)) ||
         std::ranges::any_of(queue.children, [&](const QueueConfig& child) {
           return HasOpenQueue(child, create, open);
         });
}

// The same for the leaf at one path, which need not start with root.
bool IsOpenPath(const QueueConfig& root, absl::string_view path, bool create) {
  const QueueConfig* at = &root;
  bool open = AdmitsAnyone(root);
  for (const absl::string_view name :
       absl::StrSplit(absl::StripPrefix(path, "root."), '.')) {
    const auto child =
        std::ranges::find(at->children, name, &QueueConfig::name);
    if (child == at->children.end()) return open && create && at->parent;
    at = &*child;
    open |= AdmitsAnyone(*at);
  }
  return open && !at->parent;
}

class MisfitFinder {
 public:
  explicit MisfitFinder(const NamedResource& capacity) : capacity_(capacity) {}

  std::vector<std::string> Run(const QueueConfig& root) && {
    Visit(root, "root");
    std::vector<absl::string_view> known;
    for (const auto& [type, amount] : capacity_) {
      if (amount > 0) known.emplace_back(type);
    }
    for (const auto& [type, uses] : absent_) {
      const auto meant = config::NearestWord(type, known);
      misfits_.push_back(absl::StrCat(
          "no node has ", Quoted(type), ", which is in ", uses.first,
          uses.count > 1 ? absl::StrCat(" and ", uses.count - 1, " more") : "",
          meant.has_value()
              ? absl::StrCat("; did you mean ", Quoted(*meant), "?")
              : ""));
    }
    return std::move(misfits_);
  }

 private:
  struct Uses {
    std::string first;
    int64_t count = 0;
  };

  int64_t AmountOf(const std::string& type) const {
    const auto found = capacity_.find(type);
    return found == capacity_.end() ? 0 : found->second;
  }

  // Returns what is guaranteed to the queue or inside it. A guarantee that has
  // been reported counts no further.
  NamedResource Visit(const QueueConfig& queue, const std::string& path) {
    ForEachAmounts(queue, [&](const char* what, const NamedResource& amounts) {
      for (const auto& amount : amounts) {
        if (AmountOf(amount.first) > 0) continue;
        Uses& uses = absent_[amount.first];
        if (uses.count++ == 0)
          uses.first = absl::StrCat("the ", what, " of ", path);
      }
    });
    NamedResource inside;
    for (const QueueConfig& child : queue.children) {
      for (const auto& [type, amount] :
           Visit(child, absl::StrCat(path, ".", child.name)))
        inside[type] += std::min(amount, INT64_MAX - inside[type]);
    }
    NamedResource own = queue.settings.guaranteed;
    for (const auto& amount : own) inside.erase(amount.first);
    Check(absl::StrCat(path, " is guaranteed"), own);
    Check(absl::StrCat("the queues in ", path, " are together guaranteed"),
          inside);
    own.merge(inside);
    return own;
  }

  void Check(absl::string_view subject, NamedResource& guaranteed) {
    for (auto& [type, amount] : guaranteed) {
      if (AmountOf(type) == 0 || amount <= AmountOf(type)) continue;
      misfits_.push_back(absl::StrFormat(
          "%s %s %s, and the nodes have only %s", subject, Printable(type),
          FormatQuantity(type, amount), FormatQuantity(type, AmountOf(type))));
      amount = 0;
    }
  }

  const NamedResource& capacity_;
  absl::btree_map<std::string, Uses> absent_;
  std::vector<std::string> misfits_;
};

}  // namespace

bool AnyoneCanSubmit(const PartitionConfig& partition) {
  const QueueConfig& root = partition.root;
  const bool to_leaf = HasOpenQueue(root, /*create=*/false, /*open=*/false);
  const bool to_any = HasOpenQueue(root, /*create=*/true, /*open=*/false);
  const auto lets_in = [&](const RuleConfig& rule) {
    const Filter& filter = rule.filter;
    if (filter.deny && filter.users.entries.empty() &&
        filter.groups.entries.empty())
      return false;
    if (rule.kind == RuleKind::kFixed && rule.parent == nullptr)
      return IsOpenPath(root, rule.value, rule.create);
    return rule.create ? to_any : to_leaf;
  };
  return std::ranges::any_of(partition.rules, lets_in) ||
         IsOpenPath(root, "default", /*create=*/false);
}

std::vector<std::string> FindMisfits(const PartitionConfig& partition,
                                     const NamedResource& capacity) {
  return MisfitFinder(capacity).Run(partition.root);
}

}  // namespace berth
