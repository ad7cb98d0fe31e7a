#include "simulator/traces/text_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/config/encoding.h"
#include "core/limits.h"
#include "core/text.h"
#include "simulator/traces/records.h"

namespace berth {
namespace {

constexpr size_t kFileBytes = 1024 * limits::kMiB;
// Traces shrink to a tenth or so. Past both of these, it is a file made to
// exhaust memory.
constexpr size_t kGzipRatio = 200;
constexpr size_t kGzipFreeBytes = 64 * limits::kMiB;
constexpr size_t kChunkBytes = 64 * limits::kKiB;

struct BinaryFormat {
  absl::string_view magic;
  absl::string_view advice;
};

constexpr BinaryFormat kBinaryFormats[] = {
    {"\x1F\x8B", "is compressed twice; unpack it first"},
    {"\xFD"
     "7zXZ",
     "is compressed with xz; unpack it first"},
    {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it first"},
    {"BZh91AY", "is compressed with bzip2; unpack it first"},
    {"PK\x03\x04", "is a workbook or a zip archive; save it as CSV"},
    {"\xD0\xCF\x11\xE0", "is an Excel workbook; save it as CSV"},
};

absl::Status Refuse(absl::string_view name, absl::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(Printable(name), ": ", cause));
}

}  // namespace

absl::StatusOr<TextFile> DecodeTextFile(absl::string_view name,
                                        std::string bytes) {
  for (const BinaryFormat& format : kBinaryFormats) {
    if (absl::StartsWith(bytes, format.magic)) {
      return Refuse(name, format.advice);
    }
  }
  TextFile file{.name = Printable(name), .text = std::move(bytes)};
  // The start shows the encoding, and a large file in UTF-8 is not copied.
  const absl::string_view start = absl::string_view(file.text).substr(0, 64);
  const absl::string_view unmarked = config::StripByteOrderMarks(start);
  if (config::DecodeText(start) == unmarked) {
    file.text.erase(0, start.size() - unmarked.size());
  } else {
    file.text = config::DecodeText(file.text);
  }
  const auto nul = std::ranges::find(file.text, '\0');
  if (nul != file.text.end()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s:%d: has a NUL byte, so it is not text", file.name,
                        std::count(file.text.begin(), nul, '\n') + 1));
  }
  // MS-DOS's end-of-file mark, which `copy` still appends.
  if (absl::EndsWith(file.text, "\x1A")) file.text.pop_back();
  return file;
}

absl::StatusOr<TextFile> ReadTextFile(const std::string& path) {
  if (path.empty()) return absl::InvalidArgumentError("a file name is empty");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Refuse(path, std::strerror(errno));
  return ReadTextFile(path, descriptor);
}

absl::StatusOr<TextFile> ReadTextFile(absl::string_view name, int descriptor) {
  std::string bytes;
  size_t limit = kFileBytes;
  if (struct stat facts = {};
      fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode)) {
    bytes.reserve(std::min<size_t>(facts.st_size, kFileBytes));
    limit = std::clamp(facts.st_size * kGzipRatio, kGzipFreeBytes, kFileBytes);
  }
  // gzread() passes on what is not gzip as it is.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      gzdopen(descriptor, "rb"), gzclose);
  std::string chunk(kChunkBytes, '\0');
  while (true) {
    const int count = gzread(file.get(), chunk.data(), kChunkBytes);
    if (count <= 0) break;
    if (bytes.size() + count > limit) {
      return Refuse(name,
                    limit == kFileBytes
                        ? "is larger than the limit of 1 GiB"
                        : absl::StrCat("unpacks to more than the limit of ",
                                       limit / limits::kMiB,
                                       " MiB for a gzip file of its size"));
    }
    bytes.append(chunk, 0, count);
  }
  int error = Z_MEM_ERROR;
  gzerror(file.get(), &error);
  if (error == Z_OK && gzdirect(file.get()) == 0) {
    // zlib overlooks a cut at the end of a chunk, unless it is told to read on.
    gzclearerr(file.get());
    gzread(file.get(), chunk.data(), 1);
    gzerror(file.get(), &error);
  }
  if (error == Z_OK) return DecodeTextFile(name, std::move(bytes));
  return Refuse(name, error == Z_BUF_ERROR
                          ? "is gzip that is cut off; copy it again"
                      : error == Z_DATA_ERROR ? "is damaged gzip; copy it again"
                                              : std::strerror(errno));
}

absl::Status CheckLineLengths(const TextFile& file) {
  int64_t line = 1;
  for (absl::string_view rest = file.text; rest.size() > limits::kMiB; ++line) {
    if (TakeLine(rest).size() <= limits::kMiB) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("%s:%d:1: the line is longer than the limit of 1 MiB",
                        file.name, line));
  }
  return absl::OkStatus();
}

}  // namespace berth
