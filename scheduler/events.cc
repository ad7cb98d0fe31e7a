#include "scheduler/events.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace berth {

const std::string* FindTag(const Tags& tags, absl::string_view name) {
  for (const auto& tag : tags) {
    if (tag.first == name) return &tag.second;
  }
  return nullptr;
}

const std::string* FindTagIgnoringCase(const Tags& tags,
                                       absl::string_view name) {
  if (const std::string* exact = FindTag(tags, name)) return exact;
  for (const auto& tag : tags) {
    if (absl::EqualsIgnoreCase(tag.first, name)) return &tag.second;
  }
  return nullptr;
}

std::string QualifyPartition(absl::string_view rm, absl::string_view name) {
  if (absl::StartsWith(name, "[")) return std::string(name);
  return absl::StrCat("[", rm, "]", name.empty() ? "default" : name);
}

}  // namespace berth
