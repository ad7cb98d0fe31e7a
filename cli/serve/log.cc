#include "cli/serve/log.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"
#include "spdlog/sinks/base_sink.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

constexpr size_t kLogBacklogBytes = limits::kMiB;

// Not through stdio, whose lock would hold up the end of the process.
bool WriteToStandardError(absl::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(STDERR_FILENO, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = STDERR_FILENO, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace

// spdlog's own asynchronous logger bounds lines but not bytes, does not say
// where it dropped some, and waits for its reader when the process ends.
class ServerLog::Sink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  [[noreturn]] void WriteLines() {
    std::unique_lock lock(mutex_);
    for (int64_t reported = 0;;) {
      changed_.wait(lock, [&] { return !lines_.empty(); });
      const std::string& line = lines_.front();
      lock.unlock();
      const bool written = WriteToStandardError(line);
      lock.lock();
      bytes_ -= line.size();
      lines_.pop_front();
      if (!written) ++dropped_;
      if (!lines_.empty()) continue;
      overflowed_ = false;
      if (written && reported < dropped_) {
        reported = dropped_;
        Queue({"", spdlog::level::warn,
               absl::StrCat("log: ", reported,
                            " lines dropped so far, since standard error did "
                            "not take them")});
      }
      changed_.notify_all();
    }
  }

  void Drain() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::seconds(1),
                      [&] { return lines_.empty(); });
  }

  int64_t dropped() const { return dropped_; }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (bytes_ >= kLogBacklogBytes) overflowed_ = true;
    if (overflowed_) {
      ++dropped_;
    } else {
      Queue(message);
    }
  }
  void flush_() override {}

  void Queue(const spdlog::details::log_msg& message) {
    spdlog::memory_buf_t text;
    formatter_->format(message, text);
    bytes_ += lines_.emplace_back(text.data(), text.size()).size();
    changed_.notify_all();
  }

  std::condition_variable changed_;
  // The first stays here until it is written.
  std::deque<std::string> lines_;
  size_t bytes_ = 0;
  // Set until the backlog is gone, so that the count stands where the gap is.
  bool overflowed_ = false;
  std::atomic<int64_t> dropped_ = 0;
};

ServerLog::ServerLog(const std::string& level)
    : sink_(std::make_shared<Sink>()) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("berth", sink_));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                      spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
  // What these call errors is mostly a client's doing, and the client is told.
  gpr_set_log_function([](gpr_log_func_args* entry) {
    spdlog::debug("gRPC: {}", Printable(entry->message));
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*,
                                     int, const std::string& text) {
    spdlog::debug("protobuf: {}", Printable(text));
  });

  // The thread may be stuck in a write, so nothing joins it. It inherits a mask
  // that leaves all signals to the others.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([sink = sink_] {
    pthread_setname_np(pthread_self(), "berth-log");
    sink->WriteLines();
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

ServerLog::~ServerLog() { sink_->Drain(); }

int64_t ServerLog::dropped_lines() const { return sink_->dropped(); }

}  // namespace berth
