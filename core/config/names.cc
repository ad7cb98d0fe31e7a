#include "core/config/names.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

constexpr size_t kQueueNameBytes = 64;

// Whether `name` has only letters, digits and `others`.
bool ConsistsOf(absl::string_view name, absl::string_view others) {
  return std::all_of(name.begin(), name.end(), [others](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(others, c);
  });
}

bool StartsLikeAName(absl::string_view name) {
  return !name.empty() && (absl::ascii_isalpha(name[0]) || name[0] == '_');
}

}  // namespace

bool IsQueueName(absl::string_view name) {
  return !name.empty() && name.size() <= kQueueNameBytes &&
         ConsistsOf(name, "_:#/@-");
}

bool IsUserName(absl::string_view name) {
  return StartsLikeAName(name) &&
         ConsistsOf(absl::StripSuffix(name, "$"), ":#/_.@-");
}

bool IsGroupName(absl::string_view name) {
  return StartsLikeAName(name) && ConsistsOf(name, ":_.-");
}

}  // namespace berth
