#ifndef BERTH_ADMIN_HTTP_TRANSPORT_H_
#define BERTH_ADMIN_HTTP_TRANSPORT_H_

#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "admin/http/tls.h"

namespace berth {

// A TCP connection, with or without TLS. It belongs to the thread of its
// socket's executor. One read and one write may be pending together; their
// buffers, and the transport, must live until `done` is called.
class Transport {
 public:
  using Error = boost::system::error_code;
  using Done = std::function<void(Error, size_t bytes)>;
  using Step = std::function<void(Error)>;

  Transport(boost::asio::ip::tcp::socket socket, const TlsContext& tls);
  ~Transport();

  // The handshake of each end. Without TLS, `done` is called at once. A client
  // that turns out to speak plain HTTP gives Accept() an error, after which
  // secure() is false, so that it can be told so.
  void Accept(const Step& done);
  void Connect(const std::string& host, const Step& done);
  // Why Connect() did not trust the server; else empty.
  std::string CertificateFault() const;

  void ReadSome(boost::asio::mutable_buffer buffer, Done done);
  void WriteSome(const std::array<boost::asio::const_buffer, 2>& buffers,
                 Done done);
  // Tells the other end that nothing more will be written.
  void EndWriting(const Step& done);

  bool secure() const { return secure_; }
  boost::asio::ip::tcp::socket& socket() { return socket_; }

 private:
  struct TlsStream;

  boost::asio::ip::tcp::socket socket_;
  std::unique_ptr<TlsStream> tls_;
  bool secure_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_TRANSPORT_H_
