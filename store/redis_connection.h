#ifndef BERTH_STORE_REDIS_CONNECTION_H_
#define BERTH_STORE_REDIS_CONNECTION_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"

struct redisContext;

namespace berth {

struct RedisOptions {
  std::string host;
  int port = 6379;
  int64_t db = 0;
  // Empty for the default user, and for no password.
  std::string user;
  std::string password;
  // For connecting, and for each read or write.
  absl::Duration timeout = absl::Seconds(2);
};

using RedisCommand = std::vector<std::string>;

// A reply of any type. The members that its type lacks are zero or empty.
struct RedisReply {
  bool is_error = false;
  int64_t number = 0;
  std::string text;
  std::vector<RedisReply> items;
};

// One blocking connection to Redis or Valkey, for one thread. The process must
// ignore SIGPIPE.
class RedisConnection {
 public:
  explicit RedisConnection(RedisOptions options);
  ~RedisConnection();

  bool is_open() const { return context_ != nullptr; }
  // Unless it is open and the server has not hung up: connects, signs in,
  // chooses the database and reads the server's clock.
  absl::Status Open();
  void Close();

  // Sends all the commands and then reads a reply for each, which may be an
  // error. A failure closes the connection. It must be open.
  absl::StatusOr<std::vector<RedisReply>> Send(
      absl::Span<const RedisCommand> commands);

  // Says that the server's clock has just shown this time.
  void SetClock(int64_t unix_milliseconds);
  // What it showed then.
  absl::Time clock() const { return absl::FromUnixMillis(clock_); }
  // What that clock will show when a command sent now times out.
  int64_t Deadline() const;

  // UNAVAILABLE, with the server's address.
  absl::Status Failure(absl::string_view cause) const;

 private:
  struct Free {
    void operator()(redisContext* context) const;
  };

  absl::Status Greet();
  // Closes the connection, and says what hiredis found wrong with it.
  absl::Status Broken();

  RedisOptions options_;
  std::unique_ptr<redisContext, Free> context_;
  int64_t clock_ = 0;
  std::chrono::steady_clock::time_point clock_read_;
};

}  // namespace berth

#endif  // BERTH_STORE_REDIS_CONNECTION_H_
