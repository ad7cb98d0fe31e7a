#include "store/token_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/check.h"
#include "core/text.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kPrivate = S_IRUSR | S_IWUSR;
constexpr size_t kLongestFile = 1024;

// Of the system call that has just failed.
absl::Status LastError(absl::string_view verb, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return absl::FailedPreconditionError(
      absl::StrCat("cannot ", verb, " the token file ",
                   Printable(path.string()), ": ", cause));
}

// By way of another name, so that a crash leaves no half-written token.
absl::Status CreateToken(const fs::path& path) {
  const std::string text = NewToken() + "\n";
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return LastError("write", path);
  const absl::Cleanup closer = [&] {
    close(file);
    unlink(draft.c_str());
  };
  // What a short write means, which sets no errno.
  errno = ENOSPC;
  if (write(file, text.data(), text.size()) != std::ssize(text) ||
      fsync(file) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
    return LastError("write", path);
  }
  return absl::OkStatus();
}

}  // namespace

std::string NewToken() {
  std::array<char, 32> bits;
  BERTH_CHECK(getentropy(bits.data(), bits.size()) == 0);
  return absl::BytesToHexString({bits.data(), bits.size()});
}

absl::StatusOr<std::string> ReadToken(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  std::array<char, kLongestFile + 1> bytes;
  const ssize_t size = read(file, bytes.data(), bytes.size());
  if (size < 0) return LastError("read", path);

  const absl::string_view text(bytes.data(), size);
  const absl::string_view token = absl::StripAsciiWhitespace(text);
  if (token.empty() || text.size() > kLongestFile ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the token file ", Printable(path.string()),
        " must hold one word of at most ", kLongestFile, " ASCII characters"));
  }
  return std::string(token);
}

absl::StatusOr<std::string> EnsureToken(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) return LastError("read", path);
    if (absl::Status fault = CreateToken(path); !fault.ok()) return fault;
  } else if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0 &&
             S_ISREG(status.st_mode) && chmod(path.c_str(), kPrivate) != 0) {
    return LastError("set mode 0600 on", path);
  }
  return ReadToken(path);
}

}  // namespace berth
