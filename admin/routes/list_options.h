#ifndef BERTH_ADMIN_ROUTES_LIST_OPTIONS_H_
#define BERTH_ADMIN_ROUTES_LIST_OPTIONS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "admin/http/router.h"
#include "admin/json/json.h"

namespace berth {

// The part of a list of nodes or applications that a request wants.
struct ListOptions {
  size_t offset = 0;
  size_t limit = SIZE_MAX;
  // Whether counts stand in for allocations and asks.
  bool brief = false;

  // Keeps only that part. Returns how many entries there were.
  template <typename T>
  size_t Cut(std::vector<T>& entries) const {
    const size_t total = entries.size();
    const auto skipped = static_cast<ptrdiff_t>(std::min(offset, total));
    entries.erase(entries.begin(), entries.begin() + skipped);
    entries.resize(std::min(limit, entries.size()));
    return total;
  }
};

// From the parameters `offset`, `limit` and `brief`.
absl::StatusOr<ListOptions> ReadListOptions(const Call& call);

// A part of a list, with the length of the whole in `X-Total-Count`.
absl::StatusOr<HttpResponse> PageResponse(JsonList page,
                                          const absl::StatusOr<size_t>& total);

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_LIST_OPTIONS_H_
