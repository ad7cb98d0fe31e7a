#include "core/config/access.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"

namespace berth {

bool Acl::Admits(const Submitter& submitter) const {
  return everyone || users.contains(submitter.user) ||
         absl::c_any_of(submitter.groups, [this](const std::string& group) {
           return groups.contains(group);
         });
}

std::string Acl::ToString() const {
  if (everyone) return "*";
  return absl::StrCat(absl::StrJoin(users, ","), groups.empty() ? "" : " ",
                      absl::StrJoin(groups, ","));
}

bool NameList::Matches(const std::string& name) const {
  if (expression != nullptr) return RE2::PartialMatch(name, *expression);
  return absl::c_linear_search(entries, name);
}

bool Filter::Passes(const Submitter& submitter) const {
  if (users.entries.empty() && groups.entries.empty()) return !deny;
  const bool listed =
      users.Matches(submitter.user) ||
      absl::c_any_of(submitter.groups, [this](const std::string& group) {
        return groups.Matches(group);
      });
  return listed != deny;
}

}  // namespace berth
