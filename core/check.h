#ifndef BERTH_CORE_CHECK_H_
#define BERTH_CORE_CHECK_H_

namespace berth {

[[noreturn]] void CheckFailed(const char* condition, const char* file,
                              int line);

}  // namespace berth

// Ends the process if one of Berth's own invariants is broken. It stays on in
// release builds, so no input may be able to trip it.
#define BERTH_CHECK(condition) \
  ((condition) ? void() : ::berth::CheckFailed(#condition, __FILE__, __LINE__))

#endif  // BERTH_CORE_CHECK_H_
