#include "simulator/traces/text_file.h"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/config/encoding.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

constexpr size_t kFileBytes = 1024 * limits::kMiB;
constexpr size_t kChunkBytes = 64 * limits::kKiB;

struct BinaryFormat {
  absl::string_view magic;
  absl::string_view advice;
};

constexpr BinaryFormat kBinaryFormats[] = {
    {"\x1F\x8B", "is compressed with gzip; unpack it first"},
    {"PK\x03\x04", "is a workbook or a zip archive; save it as CSV"},
    {"\xD0\xCF\x11\xE0", "is an Excel workbook; save it as CSV"},
};

absl::Status Refuse(absl::string_view name, absl::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(Printable(name), ": ", cause));
}

}  // namespace

absl::StatusOr<TextFile> DecodeTextFile(absl::string_view name,
                                        absl::string_view bytes) {
  for (const BinaryFormat& format : kBinaryFormats) {
    if (absl::StartsWith(bytes, format.magic)) {
      return Refuse(name, format.advice);
    }
  }
  TextFile file{.name = Printable(name), .text = config::DecodeText(bytes)};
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
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      std::fopen(path.c_str(), "rb"), close);
  if (file == nullptr) return Refuse(path, std::strerror(errno));

  std::string bytes;
  std::string chunk(kChunkBytes, '\0');
  while (const size_t count =
             std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (bytes.size() + count > kFileBytes) {
      return Refuse(path, "is larger than the limit of 1 GiB");
    }
    bytes.append(chunk, 0, count);
  }
  if (std::ferror(file.get()) != 0) return Refuse(path, std::strerror(errno));
  return DecodeTextFile(path, bytes);
}

}  // namespace berth
