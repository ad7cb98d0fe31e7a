#ifndef BERTH_QUOTA_NAMES_H_
#define BERTH_QUOTA_NAMES_H_

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {

// INVALID_ARGUMENT if `name` is empty or past the limit. `what` is its field.
inline absl::Status CheckRequiredName(absl::string_view what,
                                      absl::string_view name) {
  if (name.empty())
    return absl::InvalidArgumentError(absl::StrCat(what, " is required"));
  if (name.size() <= limits::kNameBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(what, " ", Quoted(name), " is longer than the limit of ",
                   limits::kNameBytes / limits::kKiB, " KiB"));
}

}  // namespace berth

#endif  // BERTH_QUOTA_NAMES_H_
