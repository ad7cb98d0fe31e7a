#ifndef BERTH_CORE_CONFIG_CHECKSUM_H_
#define BERTH_CORE_CONFIG_CHECKSUM_H_

#include <string>

#include "absl/strings/string_view.h"

namespace berth {

// The SHA-256 of `text` in upper-case hex, leaving out its first `checksum: `
// and up to 64 bytes after that, so that a file can carry its own checksum.
std::string ConfigChecksum(absl::string_view text);

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_CHECKSUM_H_
