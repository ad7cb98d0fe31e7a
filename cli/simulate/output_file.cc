#include "cli/simulate/output_file.h"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {
namespace {

// Neither need exist.
bool IsSameFile(const std::filesystem::path& a,
                const std::filesystem::path& b) {
  std::error_code ignored;
  if (std::filesystem::exists(a, ignored)) {
    return std::filesystem::is_regular_file(a, ignored) &&
           std::filesystem::equivalent(a, b, ignored);
  }
  const auto resolve = [&ignored](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(
        std::filesystem::absolute(path, ignored), ignored);
  };
  return !resolve(a).empty() && resolve(a) == resolve(b);
}

}  // namespace

absl::Status OutputFile::CheckIsNoneOf(const std::vector<std::string>& others,
                                       const char* what) const {
  for (const std::string& other : others) {
    if (!wanted() || other.empty() || !IsSameFile(path_, other)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(option_, " ", Printable(path_), " would overwrite ", what,
                     " ", Printable(other), "; choose another name"));
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Open() {
  if (wanted()) stream_.open(path_, std::ios::binary);
  return Check();
}

absl::Status OutputFile::Close() {
  if (wanted()) stream_.close();
  return Check();
}

absl::Status OutputFile::Check() const {
  if (stream_.good()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat(option_, ": cannot write ", Printable(path_), ": ",
                   std::generic_category().message(errno)));
}

}  // namespace berth
