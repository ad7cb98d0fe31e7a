#ifndef BERTH_CLI_SIMULATE_PROGRESS_LINE_H_
#define BERTH_CLI_SIMULATE_PROGRESS_LINE_H_

#include <unistd.h>

#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace berth {

// One line on standard error that is written over as a long run goes on, and
// wiped at its end. It shows only on a terminal.
class ProgressLine {
 public:
  ProgressLine(size_t run, size_t runs, size_t jobs)
      : title_(runs == 1 ? "simulating"
                         : absl::StrFormat("run %d of %d", run + 1, runs)),
        jobs_(jobs) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) std::fputs("\r\x1B[K", stderr);
  }

  void Show(size_t done) {
    if (!on_terminal_ || absl::Now() < next_) return;
    next_ = absl::Now() + absl::Milliseconds(100);
    shown_ = true;
    absl::FPrintF(stderr, "\r%s: %d of %d jobs (%d%%)\x1B[K", title_, done,
                  jobs_, 100 * done / jobs_);
  }

 private:
  const std::string title_;
  const size_t jobs_;
  const bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  absl::Time next_ = absl::Now() + absl::Milliseconds(300);
  bool shown_ = false;
};

}  // namespace berth

#endif  // BERTH_CLI_SIMULATE_PROGRESS_LINE_H_
