#include "store/redis_connection.h"

#include <hiredis/hiredis.h>
#include <poll.h>

#include <cerrno>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {
namespace {

// hiredis refuses replies that nest deeply, which bounds the recursion.
RedisReply CopyReply(const redisReply& raw) {
  RedisReply reply{.is_error = raw.type == REDIS_REPLY_ERROR,
                   .number = raw.integer};
  if (raw.str != nullptr) reply.text.assign(raw.str, raw.len);
  reply.items.reserve(raw.elements);
  for (size_t i = 0; i < raw.elements; ++i) {
    reply.items.push_back(CopyReply(*raw.element[i]));
  }
  return reply;
}

// Between commands, the only thing that a server sends is its farewell.
bool HasHungUp(int socket) {
  pollfd watched{.fd = socket, .events = POLLIN};
  return poll(&watched, 1, 0) != 0;
}

}  // namespace

void RedisConnection::Free::operator()(redisContext* context) const {
  redisFree(context);
}

RedisConnection::RedisConnection(RedisOptions options)
    : options_(std::move(options)) {}

RedisConnection::~RedisConnection() = default;

absl::Status RedisConnection::Open() {
  if (is_open() && !HasHungUp(context_->fd)) return absl::OkStatus();
  const timeval timeout = absl::ToTimeval(options_.timeout);
  context_.reset(
      redisConnectWithTimeout(options_.host.c_str(), options_.port, timeout));
  if (!is_open()) return Failure("out of memory");
  if (context_->err != 0 ||
      redisSetTimeout(context_.get(), timeout) != REDIS_OK ||
      redisEnableKeepAlive(context_.get()) != REDIS_OK) {
    return Broken();
  }
  absl::Status fault = Greet();
  if (!fault.ok()) Close();
  return fault;
}

absl::Status RedisConnection::Greet() {
  std::vector<RedisCommand> commands;
  if (!options_.user.empty()) {
    commands.push_back({"AUTH", options_.user, options_.password});
  } else if (!options_.password.empty()) {
    commands.push_back({"AUTH", options_.password});
  }
  if (options_.db != 0)
    commands.push_back({"SELECT", absl::StrCat(options_.db)});
  commands.push_back({"TIME"});
  const absl::StatusOr<std::vector<RedisReply>> replies = Send(commands);
  if (!replies.ok()) return replies.status();
  for (const RedisReply& reply : *replies) {
    if (reply.is_error) return Failure(reply.text);
  }
  const std::vector<RedisReply>& time = replies->back().items;
  uint32_t seconds = 0;
  uint32_t microseconds = 0;
  if (time.size() != 2 || !absl::SimpleAtoi(time[0].text, &seconds) ||
      !absl::SimpleAtoi(time[1].text, &microseconds)) {
    return Failure("it does not answer TIME as Redis does");
  }
  SetClock(int64_t{seconds} * 1000 + microseconds / 1000);
  return absl::OkStatus();
}

void RedisConnection::Close() { context_.reset(); }

absl::StatusOr<std::vector<RedisReply>> RedisConnection::Send(
    absl::Span<const RedisCommand> commands) {
  for (const RedisCommand& command : commands) {
    std::vector<const char*> words;
    std::vector<size_t> sizes;
    for (const std::string& word : command) {
      words.push_back(word.data());
      sizes.push_back(word.size());
    }
    if (redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()),
                               words.data(), sizes.data()) != REDIS_OK) {
      return Broken();
    }
  }
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    void* raw = nullptr;
    if (redisGetReply(context_.get(), &raw) != REDIS_OK) return Broken();
    replies.push_back(CopyReply(*static_cast<redisReply*>(raw)));
    freeReplyObject(raw);
  }
  return replies;
}

void RedisConnection::SetClock(int64_t unix_milliseconds) {
  clock_ = unix_milliseconds;
  clock_read_ = std::chrono::steady_clock::now();
}

int64_t RedisConnection::Deadline() const {
  return clock_ +
         absl::ToInt64Milliseconds(
             absl::FromChrono(std::chrono::steady_clock::now() - clock_read_) +
             options_.timeout);
}

absl::Status RedisConnection::Failure(absl::string_view cause) const {
  return absl::UnavailableError(Printable(absl::StrCat(
      "Redis at ", options_.host, ":", options_.port, " failed: ", cause)));
}

absl::Status RedisConnection::Broken() {
  const bool late = context_->err == REDIS_ERR_IO && errno == EAGAIN;
  absl::Status fault =
      Failure(late ? absl::StrCat("no answer within ",
                                  absl::FormatDuration(options_.timeout))
                   : context_->errstr);
  Close();
  return fault;
}

}  // namespace berth
