#include "admin/http/transport.h"

#include <openssl/x509v3.h>

#include <boost/asio/ssl/error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <new>
#include <utility>

namespace berth {

struct Transport::TlsStream
    : boost::asio::ssl::stream<boost::asio::ip::tcp::socket&> {
  using stream::stream;
};

Transport::Transport(boost::asio::ip::tcp::socket socket, const TlsContext& tls)
    : socket_(std::move(socket)), secure_(tls != nullptr) {
  if (!secure_) return;
  SSL* session = SSL_new(tls.get());
  if (session == nullptr) throw std::bad_alloc();
  tls_ = std::make_unique<TlsStream>(socket_, session);
}

Transport::~Transport() = default;

void Transport::Accept(const Step& done) {
  if (!secure_) return done({});
  tls_->async_handshake(
      TlsStream::server, Step([this, done](Error error) {
        if (error.category() == boost::asio::error::get_ssl_category() &&
            ERR_GET_REASON(error.value()) == SSL_R_HTTP_REQUEST) {
          secure_ = false;
        }
        done(error);
      }));
}

void Transport::Connect(const std::string& host, const Step& done) {
  if (!secure_) return done({});
  SSL* session = tls_->native_handle();
  // An IP address is checked as one, and is not sent as the server's name.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) !=
          1 &&
      (SSL_set1_host(session, host.c_str()) != 1 ||
       SSL_set_tlsext_host_name(session, host.c_str()) != 1)) {
    return done(boost::asio::error::invalid_argument);
  }
  tls_->async_handshake(TlsStream::client, Step(done));
}

std::string Transport::CertificateFault() const {
  if (!secure_) return "";
  const auto result = SSL_get_verify_result(tls_->native_handle());
  return result == X509_V_OK ? "" : X509_verify_cert_error_string(result);
}

void Transport::ReadSome(boost::asio::mutable_buffer buffer, Done done) {
  if (secure_) {
    tls_->async_read_some(buffer, std::move(done));
  } else {
    socket_.async_read_some(buffer, std::move(done));
  }
}

void Transport::WriteSome(
    const std::array<boost::asio::const_buffer, 2>& buffers, Done done) {
  if (secure_) {
    tls_->async_write_some(buffers, std::move(done));
  } else {
    socket_.async_write_some(buffers, std::move(done));
  }
}

void Transport::EndWriting(const Step& done) {
  Step end_tcp = [this, done](Error error) {
    done(socket_.shutdown(boost::asio::ip::tcp::socket::shutdown_send, error));
  };
  if (!secure_) return end_tcp({});
  // Otherwise it would wait for the other end to do the same.
  SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
  tls_->async_shutdown(std::move(end_tcp));
}

}  // namespace berth
