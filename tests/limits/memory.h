#ifndef BERTH_TESTS_LIMITS_MEMORY_H_
#define BERTH_TESTS_LIMITS_MEMORY_H_

#include <sys/types.h>

#include <cstddef>
#include <thread>

#include "absl/time/time.h"

// g++ and clang say it differently.
#if defined(__SANITIZE_ADDRESS__)
#define BERTH_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define BERTH_ADDRESS_SANITIZER
#endif
#endif

namespace berth {

#ifdef BERTH_ADDRESS_SANITIZER
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

// 0 once the process has ended.
size_t ResidentBytes(pid_t process);
// What this process has allocated and not freed.
size_t HeapBytes();

// Waits until the process has next to nothing to do.
void AwaitRest(pid_t process);

// While one lives, it aborts this program if `process` grows by more than
// `bytes` or uses up its processor time, which a busy machine does not shorten.
// It watches resident memory, since a limit on address space stops
// AddressSanitizer from starting, and allows for what that adds.
class ResourceCap {
 public:
  static constexpr absl::Duration kTime = absl::Seconds(kSanitized ? 240 : 90);

  ResourceCap(pid_t process, size_t bytes);

 private:
  std::jthread watcher_;
};

}  // namespace berth

#endif  // BERTH_TESTS_LIMITS_MEMORY_H_
