#ifndef BERTH_TESTS_E2E_CERTIFICATES_H_
#define BERTH_TESTS_E2E_CERTIFICATES_H_

#include <string>

namespace berth {

// A self-signed certificate, which is thus its own authority, and its key. Both
// are PEM text.
struct Certificate {
  std::string text;
  std::string key;
};

// `other_names` is as in OpenSSL's subjectAltName: `DNS:a,IP:127.0.0.1`.
Certificate MakeCertificate(const std::string& common_name,
                            const std::string& other_names);

}  // namespace berth

#endif  // BERTH_TESTS_E2E_CERTIFICATES_H_
