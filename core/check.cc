#include "core/check.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace berth {

void CheckFailed(const char* condition, const char* file, int line) {
  // Ends the process even if standard error is a pipe that nobody reads.
  alarm(2);
  std::fprintf(stderr, "%s:%d: internal error: %s does not hold\n", file, line,
               condition);
  std::abort();
}

}  // namespace berth
