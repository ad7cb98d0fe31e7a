#ifndef BERTH_SHIMS_LOOPBACK_H_
#define BERTH_SHIMS_LOOPBACK_H_

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace berth {

// Whether a gRPC address plainly names this host.
inline bool IsLoopback(absl::string_view address) {
  constexpr absl::string_view kPrefixes[] = {"127.", "[::1]",
                                             "localhost:", "unix:"};
  return std::ranges::any_of(kPrefixes, [address](absl::string_view prefix) {
    return absl::StartsWithIgnoreCase(address, prefix);
  });
}

}  // namespace berth

#endif  // BERTH_SHIMS_LOOPBACK_H_
