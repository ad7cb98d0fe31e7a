#include "cli/demo/waiting.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr std::chrono::seconds kTimeout(60);
constexpr std::chrono::milliseconds kPollInterval(5);
constexpr int kEndingSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<int> pending_signal = 0;

void Defer(int number) { pending_signal = number; }

// A signal that is ignored, as under nohup, stays so.
void Handle(void (*handler)(int)) {
  for (const int number : kEndingSignals) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

absl::Status WaitFor(absl::string_view what,
                     absl::FunctionRef<absl::StatusOr<bool>()> done) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeout;
  while (pending_signal == 0) {
    const absl::StatusOr<bool> result = done();
    if (!result.ok() || *result) return result.status();
    if (std::chrono::steady_clock::now() > deadline) {
      return absl::DeadlineExceededError(
          absl::StrCat("waited ", kTimeout.count(), " s in vain for ", what));
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  return absl::CancelledError("interrupted");
}

DeferredSignals::DeferredSignals() { Handle(Defer); }

DeferredSignals::~DeferredSignals() {
  Handle(SIG_DFL);
  if (pending()) std::raise(pending_signal);
}

bool DeferredSignals::pending() const { return pending_signal != 0; }

}  // namespace berth
