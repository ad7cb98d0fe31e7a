#ifndef BERTH_TESTS_ADMIN_SOCKET_H_
#define BERTH_TESTS_ADMIN_SOCKET_H_

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>

namespace berth {

// A connection to the test's server.
class Socket {
 public:
  explicit Socket(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience = {.tv_sec = 30};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    const sockaddr_in address = {.sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address),
                      sizeof(address)),
              0);
  }
  ~Socket() { close(socket_); }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  void Send(const std::string& request) const {
    EXPECT_EQ(send(socket_, request.data(), request.size(), MSG_NOSIGNAL),
              request.size());
  }

  // Reads up to `end`, or else until the server closes.
  std::string Exchange(const std::string& request,
                       const std::string& end = "") {
    Send(request);
    std::string text;
    char byte = 0;
    while ((end.empty() || !text.ends_with(end)) &&
           read(socket_, &byte, 1) == 1) {
      text += byte;
    }
    return text;
  }

  // Whether the server closes without sending anything more.
  bool IsClosed() const {
    char byte = 0;
    const ssize_t size = read(socket_, &byte, 1);
    return size == 0 || (size < 0 && errno == ECONNRESET);
  }

 private:
  int socket_;
};

}  // namespace berth

#endif  // BERTH_TESTS_ADMIN_SOCKET_H_
