#ifndef BERTH_TESTS_FUZZ_REQUESTS_H_
#define BERTH_TESTS_FUZZ_REQUESTS_H_

#include <map>
#include <string>

#include "absl/strings/string_view.h"

namespace berth::fuzz {

// How often each kind of thing happened, such as "placed" or "preempted".
using Happenings = std::map<std::string, int>;

// The check of RequestsTarget(). It adds to `happenings`.
void RunScript(absl::string_view script, Happenings& happenings);

}  // namespace berth::fuzz

#endif  // BERTH_TESTS_FUZZ_REQUESTS_H_
