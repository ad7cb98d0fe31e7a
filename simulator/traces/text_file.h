#ifndef BERTH_SIMULATOR_TRACES_TEXT_FILE_H_
#define BERTH_SIMULATOR_TRACES_TEXT_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

// What the user should know about input that was accepted, one line each.
using Notes = std::vector<std::string>;

struct TextFile {
  // What messages call it.
  std::string name;
  // Without a byte order mark, and no longer UTF-16 or UTF-32.
  std::string text;
};

// Fails, naming the file, if it is not text.
absl::StatusOr<TextFile> DecodeTextFile(absl::string_view name,
                                        std::string bytes);

// The same for a file or pipe of up to 1 GiB, which may be gzip.
absl::StatusOr<TextFile> ReadTextFile(const std::string& path);
// Closes `descriptor`.
absl::StatusOr<TextFile> ReadTextFile(absl::string_view name, int descriptor);

// Fails at the first line of more than 1 MiB, which no table has.
absl::Status CheckLineLengths(const TextFile& file);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_TEXT_FILE_H_
