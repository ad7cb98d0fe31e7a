#include "admin/http/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace berth {
namespace {

// About one packet.
constexpr size_t kLeastBytes = 1400;

bool AcceptsGzip(absl::string_view accept_encoding) {
  const std::string list = absl::AsciiStrToLower(
      absl::StrReplaceAll(accept_encoding, {{" ", ""}, {"\t", ""}}));
  for (const absl::string_view entry : absl::StrSplit(list, ',')) {
    const std::pair<absl::string_view, absl::string_view> coding =
        absl::StrSplit(entry, ";q=");
    if (coding.first != "gzip") continue;
    double weight = 1;
    return !absl::SimpleAtod(coding.second, &weight) || weight > 0;
  }
  return false;
}

std::optional<std::string> Gzip(absl::string_view plain) {
  constexpr int kGzipFraming = 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (plain.size() > std::numeric_limits<uInt>::max() ||
      deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipFraming,
                   kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    return std::nullopt;
  }
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = plain.size();

  std::string packed;
  std::array<char, 16384> piece;
  int result = Z_OK;
  while (result == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    result = deflate(&stream, Z_FINISH);
    packed.append(piece.data(), piece.size() - stream.avail_out);
  }
  deflateEnd(&stream);
  if (result != Z_STREAM_END) return std::nullopt;
  return packed;
}

}  // namespace

void CompressIfAccepted(const HttpRequest& request, HttpResponse& response) {
  if (response.body.size() < kLeastBytes) return;
  response.headers.emplace_back("Vary", "Accept-Encoding");
  if (!AcceptsGzip(FindHeader(request.headers, "Accept-Encoding"))) return;
  if (std::optional<std::string> packed = Gzip(response.body)) {
    response.body = *std::move(packed);
    response.headers.emplace_back("Content-Encoding", "gzip");
  }
}

}  // namespace berth
