#ifndef BERTH_CORE_CONFIG_ACCESS_H_
#define BERTH_CORE_CONFIG_ACCESS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"

namespace re2 {
class RE2;
}

namespace berth {

// Who submits an application.
struct Submitter {
  std::string user;
  std::vector<std::string> groups;
};

// One `submitacl` or `adminacl`. The default admits nobody.
struct Acl {
  bool everyone = false;
  absl::btree_set<std::string> users;
  absl::btree_set<std::string> groups;

  bool Admits(const Submitter& submitter) const;
  // As queues.yaml writes it.
  std::string ToString() const;
  bool operator==(const Acl&) const = default;
};

// The `users` or `groups` of a filter: names, or one unanchored expression.
struct NameList {
  // As written. With `expression`, its one entry is the expression's text.
  std::vector<std::string> entries;
  std::shared_ptr<const re2::RE2> expression;

  bool Matches(const std::string& name) const;
};

// The filter of a placement rule. The default passes everyone.
struct Filter {
  bool deny = false;
  NameList users;
  NameList groups;

  bool Passes(const Submitter& submitter) const;
};

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_ACCESS_H_
