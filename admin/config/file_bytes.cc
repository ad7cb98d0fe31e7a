#include "admin/config/file_bytes.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

absl::Status CannotRead(absl::string_view name, absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot read ", Printable(name), ": ", cause));
}

}  // namespace

absl::StatusOr<std::string> ReadFileBytes(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return CannotRead(path, std::generic_category().message(errno));
  }
  absl::StatusOr<std::string> bytes = ReadFileBytes(descriptor, path);
  close(descriptor);
  return bytes;
}

absl::StatusOr<std::string> ReadFileBytes(int descriptor,
                                          absl::string_view name) {
  std::string bytes;
  std::array<char, 65536> piece;
  while (bytes.size() <= limits::kConfigBytes) {
    const ssize_t size = read(descriptor, piece.data(), piece.size());
    if (size == 0) return bytes;
    if (size > 0) {
      bytes.append(piece.data(), size);
    } else if (errno != EINTR) {
      return CannotRead(name, std::generic_category().message(errno));
    }
  }
  return CannotRead(name, absl::StrCat("it is larger than the limit of ",
                                       limits::kConfigBytes / limits::kMiB,
                                       " MiB for a configuration file"));
}

}  // namespace berth
