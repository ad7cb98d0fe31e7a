#ifndef BERTH_CLI_SIMULATE_OUTPUT_FILE_H_
#define BERTH_CLI_SIMULATE_OUTPUT_FILE_H_

#include <fstream>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace berth {

// A file that an option asks for. With an empty path it is not wanted, and all
// calls succeed.
class OutputFile {
 public:
  OutputFile(const char* option, std::string path)
      : option_(option), path_(std::move(path)) {}

  bool wanted() const { return !path_.empty(); }

  // Fails if it is one of `others`, under whatever name.
  absl::Status CheckIsNoneOf(const std::vector<std::string>& others,
                             const char* what) const;

  absl::Status Open();
  std::ostream& stream() { return stream_; }
  // Fails if any write has.
  absl::Status Close();

 private:
  absl::Status Check() const;

  const char* option_;
  std::string path_;
  std::ofstream stream_;
};

}  // namespace berth

#endif  // BERTH_CLI_SIMULATE_OUTPUT_FILE_H_
