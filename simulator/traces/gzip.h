#ifndef BERTH_SIMULATOR_TRACES_GZIP_H_
#define BERTH_SIMULATOR_TRACES_GZIP_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

bool IsGzip(absl::string_view bytes);

// Unpacks all members of a gzip file. It takes no memory for one that is
// damaged or holds more than `limit` bytes. The error continues a sentence
// about the file: "is cut off".
absl::StatusOr<std::string> Gunzip(absl::string_view bytes, size_t limit);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_GZIP_H_
