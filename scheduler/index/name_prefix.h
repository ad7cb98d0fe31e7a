#ifndef BERTH_SCHEDULER_INDEX_NAME_PREFIX_H_
#define BERTH_SCHEDULER_INDEX_NAME_PREFIX_H_

#include <cstddef>
#include <string>

#include "absl/numeric/int128.h"

namespace berth {

// The first 16 bytes of a name, as a number that sorts as they do. Ties are
// broken by name all the time, and this mostly spares reading the names.
inline absl::uint128 PrefixOf(const std::string& name) {
  absl::uint128 prefix = 0;
  for (size_t i = 0; i < sizeof(prefix); ++i)
    prefix = (prefix << 8) |
             (i < name.size() ? static_cast<unsigned char>(name[i]) : 0U);
  return prefix;
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_NAME_PREFIX_H_
