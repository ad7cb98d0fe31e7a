#ifndef BERTH_ADMIN_HTTP_TARGET_H_
#define BERTH_ADMIN_HTTP_TARGET_H_

#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

// A parameter without `=` has an empty value.
using Query = absl::btree_map<std::string, std::string>;

// The target of a request, decoded.
struct Target {
  // `HOST:PORT`, if the target is a whole URL.
  std::string authority;
  std::vector<std::string> segments;
  Query query;
};

// Splits first and decodes second, so that a segment may hold a `/`. Refuses a
// bad escape, and a parameter that is given twice.
absl::StatusOr<Target> ParseTarget(absl::string_view text);

// `text` as one segment of a path, or as a parameter's name or value.
std::string PercentEncode(absl::string_view text);

// `?a=1&b=2`, percent-encoded; or nothing for an empty query.
std::string FormatQuery(const Query& query);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_TARGET_H_
