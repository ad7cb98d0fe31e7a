#include "simulator/traces/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/limits.h"

namespace berth {
namespace {

// Returns how many bytes it gave to `take`.
absl::StatusOr<size_t> Inflate(
    absl::string_view bytes, size_t limit,
    absl::FunctionRef<void(absl::string_view)> take) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  z_stream stream = {};
  if (inflateInit2(&stream, kGzipOnly) != Z_OK)
    return absl::ResourceExhaustedError(
        "cannot be unpacked for lack of memory");
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());

  std::string chunk(256 * limits::kKiB, '\0');
  for (size_t total = 0;;) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return absl::InvalidArgumentError(
          result == Z_BUF_ERROR ? "is gzip that is cut off; copy it again"
                                : "is damaged gzip; copy it again");
    }
    const size_t count = chunk.size() - stream.avail_out;
    total += count;
    if (total > limit) {
      return absl::InvalidArgumentError(absl::StrCat(
          "unpacks to more than the limit of ", limit / limits::kMiB,
          " MiB for a gzip file of its size"));
    }
    take({chunk.data(), count});
    if (result == Z_STREAM_END) {
      // Tape and block devices pad with zeros.
      const absl::string_view rest =
          bytes.substr(bytes.size() - stream.avail_in);
      if (rest.find_first_not_of('\0') == rest.npos) return total;
      inflateReset(&stream);
    }
  }
}

}  // namespace

bool IsGzip(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x1F\x8B");
}

absl::StatusOr<std::string> Gunzip(absl::string_view bytes, size_t limit) {
  absl::StatusOr<size_t> size = Inflate(bytes, limit, [](absl::string_view) {});
  if (!size.ok()) return size.status();
  std::string text;
  text.reserve(*size);
  size = Inflate(bytes, limit, [&text](absl::string_view chunk) {
    text.append(chunk.data(), chunk.size());
  });
  if (!size.ok()) return size.status();
  return text;
}

}  // namespace berth
