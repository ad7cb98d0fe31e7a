#ifndef BERTH_STORE_TOKEN_FILE_H_
#define BERTH_STORE_TOKEN_FILE_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace berth {

// 256 random bits, in hex.
std::string NewToken();

// The token in the file: one word, with any white space around it ignored.
absl::StatusOr<std::string> ReadToken(const std::filesystem::path& path);

// The same, but first writes a new token if there is no such file.
// Either way, only its owner can read it afterwards.
absl::StatusOr<std::string> EnsureToken(const std::filesystem::path& path);

}  // namespace berth

#endif  // BERTH_STORE_TOKEN_FILE_H_
