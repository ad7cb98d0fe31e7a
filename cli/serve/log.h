#ifndef BERTH_CLI_SERVE_LOG_H_
#define BERTH_CLI_SERVE_LOG_H_

#include <cstdint>
#include <memory>
#include <string>

namespace berth {

// Sends the logs of spdlog, gRPC and protobuf to standard error, without ever
// making a caller wait. Lines that it does not take in time are dropped and
// counted. There may be one in a process.
class ServerLog {
 public:
  explicit ServerLog(const std::string& level);
  // Waits for the lines that are not yet written, but for at most a second.
  ~ServerLog();
  ServerLog(const ServerLog&) = delete;
  ServerLog& operator=(const ServerLog&) = delete;

  // Thread-safe.
  int64_t dropped_lines() const;

 private:
  class Sink;

  std::shared_ptr<Sink> sink_;
};

}  // namespace berth

#endif  // BERTH_CLI_SERVE_LOG_H_
