#ifndef BERTH_CORE_CONFIG_READER_H_
#define BERTH_CORE_CONFIG_READER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/config/config.h"

namespace berth {

// What text without a file name is called in messages.
inline constexpr char kDefaultConfigName[] = "queues.yaml";

struct ConfigReport {
  // Null if there are errors.
  std::shared_ptr<const Config> config;
  // Each is one printable line, `file:line:column: cause`, in file order.
  std::vector<std::string> errors;
  std::vector<std::string> warnings;

  // OK, or INVALID_ARGUMENT with the errors, one a line.
  absl::Status status() const;
};

// Reads and checks a queues.yaml in any of the forms that docs/queues.md
// lists. Registration, reload and validation all use this, so they agree. No
// text makes it throw, crash or use unbounded time or memory. Thread-safe.
// The limits on expanded aliases, entries in brackets and derived memory are
// divided by `divisor`, for a text from somebody who is not trusted.
ConfigReport ReadConfig(absl::string_view text,
                        absl::string_view file_name = kDefaultConfigName,
                        size_t divisor = 1);

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_READER_H_
