#ifndef BERTH_CORE_CONFIG_NAME_KIND_H_
#define BERTH_CORE_CONFIG_NAME_KIND_H_

#include "absl/strings/string_view.h"
#include "core/config/names.h"

namespace berth::config {

// Users or groups, for code that treats the two alike.
struct NameKind {
  const char* word;
  const char* pattern;
  bool (*matches)(absl::string_view name);
  // The characters of the pattern that YuniKorn's ACLs do not allow.
  const char* beyond_yunikorn_acls;
};

inline constexpr NameKind kUsers = {"user", kUserNamePattern, IsUserName,
                                    ":#/"};
inline constexpr NameKind kGroups = {"group", kGroupNamePattern, IsGroupName,
                                     ":."};

// Stands for everyone in an ACL, and for everyone else in a limit.
inline constexpr char kWildcard[] = "*";

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_NAME_KIND_H_
