#ifndef BERTH_ADMIN_ROUTES_PARAMETERS_H_
#define BERTH_ADMIN_ROUTES_PARAMETERS_H_

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "core/text.h"

// The values of a query's parameters.

namespace berth {

// INVALID_ARGUMENT. `wanted` completes "it must be".
inline absl::Status BadParameter(absl::string_view name,
                                 absl::string_view value,
                                 absl::string_view wanted) {
  return absl::InvalidArgumentError(absl::StrCat(
      "the parameter ", name, " is ", Quoted(value), "; it must be ", wanted));
}

// The name alone, as in `?brief`, is true.
inline absl::StatusOr<bool> ParseFlagParameter(absl::string_view name,
                                               absl::string_view value) {
  if (value.empty() || value == "true") return true;
  if (value == "false") return false;
  return BadParameter(name, value, "true or false");
}

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_PARAMETERS_H_
