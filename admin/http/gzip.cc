#include "admin/http/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <limits>
#include <memory>
#include <new>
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

class Packer {
 public:
  Packer() {
    constexpr int kGzipFraming = 16;
    constexpr int kMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED,
                     MAX_WBITS + kGzipFraming, kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  ~Packer() { deflateEnd(&stream_); }

  // Returns all that is packed so far, which is nothing after the last.
  std::string Pack(absl::string_view plain, bool last) {
    stream_.next_in = reinterpret_cast<const Bytef*>(plain.data());
    stream_.avail_in = plain.size();
    std::string packed;
    std::array<char, 16384> piece;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream_.avail_out = piece.size();
      deflate(&stream_, last ? Z_FINISH : Z_SYNC_FLUSH);
      packed.append(piece.data(), piece.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
    return packed;
  }

 private:
  z_stream stream_{};
};

}  // namespace

void CompressIfAccepted(const HttpRequest& request, HttpResponse& response) {
  const size_t size = response.body.size();
  if (!response.pieces &&
      (size < kLeastBytes || size > std::numeric_limits<uInt>::max()))
    return;
  response.headers.emplace_back("Vary", "Accept-Encoding");
  if (!AcceptsGzip(FindHeader(request.headers, "Accept-Encoding"))) return;
  response.headers.emplace_back("Content-Encoding", "gzip");
  if (!response.pieces) {
    response.body = Packer().Pack(response.body, /*last=*/true);
    return;
  }
  response.pieces = [packer = std::make_shared<Packer>(),
                     pieces = std::move(response.pieces)] {
    const std::string plain = pieces();
    return packer->Pack(plain, plain.empty());
  };
}

}  // namespace berth
