#include "tests/e2e/certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "core/check.h"

namespace berth {
namespace {

template <typename T>
std::unique_ptr<T, void (*)(T*)> Owned(T* object, void (*release)(T*)) {
  BERTH_CHECK(object != nullptr);
  return {object, release};
}

template <typename Write>
std::string WrittenBy(const Write& write) {
  const auto memory = Owned(BIO_new(BIO_s_mem()), BIO_free_all);
  BERTH_CHECK(write(memory.get()) == 1);
  std::string text(BIO_ctrl_pending(memory.get()), ' ');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

}  // namespace

Certificate MakeCertificate(const std::string& common_name,
                            const std::string& other_names) {
  const auto key =
      Owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owned = Owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_set_pubkey(certificate, key.get());
  X509_NAME* name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(
      name, "CN", MBSTRING_UTF8,
      reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, name);
  const auto names =
      Owned(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name,
                                other_names.c_str()),
            X509_EXTENSION_free);
  X509_add_ext(certificate, names.get(), -1);
  BERTH_CHECK(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {.text = WrittenBy(
              [&](BIO* out) { return PEM_write_bio_X509(out, certificate); }),
          .key = WrittenBy([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0,
                                            nullptr, nullptr);
          })};
}

}  // namespace berth
