#ifndef BERTH_TESTS_QUOTA_REDIS_SERVER_H_
#define BERTH_TESTS_QUOTA_REDIS_SERVER_H_

#include <memory>
#include <string>
#include <vector>

#include "cli/demo/local_server.h"
#include "store/redis_connection.h"

namespace berth {

// The system's redis-server, on a free port of loopback. What cannot be done
// throws.
class RedisServer {
 public:
  explicit RedisServer(std::vector<std::string> arguments = {});

  RedisOptions options() const {
    return {.host = "127.0.0.1", .port = port_, .timeout = absl::Seconds(20)};
  }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  RedisReply Call(const RedisCommand& command) const;

  // With SIGKILL.
  void Stop() { process_.reset(); }
  // On the same port.
  void Start();
  void Freeze() const;
  void Thaw() const;

 private:
  absl::Status TryToStart();

  const std::unique_ptr<TemporaryDirectory> directory_;
  const std::vector<std::string> arguments_;
  int port_ = 0;
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace berth

#endif  // BERTH_TESTS_QUOTA_REDIS_SERVER_H_
