#include "core/config/checksum.h"

#include <cstddef>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "openssl/evp.h"
#include "openssl/sha.h"

namespace berth {

std::string ConfigChecksum(absl::string_view text) {
  constexpr absl::string_view kLabel = "checksum: ";
  constexpr size_t kHexDigits = size_t{2} * SHA256_DIGEST_LENGTH;
  std::string rest(text);
  if (const size_t at = text.find(kLabel); at != absl::string_view::npos) {
    // The line breaks that end the file stay, even after a short checksum.
    const absl::string_view cut =
        text.substr(at, text.find_last_not_of('\n') + 1 - at)
            .substr(0, kLabel.size() + kHexDigits);
    rest.erase(at, cut.size());
  }

  unsigned char digest[SHA256_DIGEST_LENGTH];
  BERTH_CHECK(EVP_Digest(rest.data(), rest.size(), digest, nullptr,
                         EVP_sha256(), nullptr) == 1);
  std::string hex;
  for (const unsigned char byte : digest) {
    absl::StrAppendFormat(&hex, "%02X", byte);
  }
  return hex;
}

}  // namespace berth
