#include "tests/limits/memory.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/limits.h"

#ifdef BERTH_ADDRESS_SANITIZER
// g++ installs no header for it.
extern "C" size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace berth {

size_t ResidentBytes(pid_t process) {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream(absl::StrCat("/proc/", process, "/statm")) >> mapped >>
      resident;
  return resident * static_cast<size_t>(getpagesize());
}

size_t HeapBytes() {
#ifdef BERTH_ADDRESS_SANITIZER
  return __sanitizer_get_current_allocated_bytes();
#else
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#endif
}

// 0 once the process has ended.
static absl::Duration ProcessorTime(pid_t process) {
  clockid_t clock = 0;
  timespec reading{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &reading);
  return absl::DurationFromTimespec(reading);
}

void AwaitRest(pid_t process) {
  for (absl::Duration before = -absl::InfiniteDuration();;) {
    const absl::Duration used = ProcessorTime(process);
    if (used - std::exchange(before, used) < absl::Milliseconds(10)) return;
    absl::SleepFor(absl::Milliseconds(200));
  }
}

ResourceCap::ResourceCap(pid_t process, size_t bytes) {
  // Red zones and shadow memory, and the quarantine of what has been freed.
  if (kSanitized) bytes = 2 * bytes + 512 * limits::kMiB;
  watcher_ = std::jthread(
      [process, bytes, start = ResidentBytes(process),
       deadline = ProcessorTime(process) + kTime](const std::stop_token& stop) {
        size_t growth = 0;
        while (!stop.stop_requested() && growth <= bytes &&
               ProcessorTime(process) < deadline) {
          absl::SleepFor(absl::Milliseconds(5));
          growth =
              std::max(growth, std::max(ResidentBytes(process), start) - start);
        }
        absl::FPrintF(
            stderr, "memory grew by %d MiB, of %d allowed%s\n",
            growth / limits::kMiB, bytes / limits::kMiB,
            ProcessorTime(process) < deadline ? "" : ", and the time is up");
        if (growth > bytes || !stop.stop_requested()) std::abort();
      });
}

}  // namespace berth
