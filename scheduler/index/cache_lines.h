#ifndef BERTH_SCHEDULER_INDEX_CACHE_LINES_H_
#define BERTH_SCHEDULER_INDEX_CACHE_LINES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

namespace berth {

inline constexpr size_t kCacheLine = 64;

// Has the processor fetch these bytes while it does other work.
inline void PrefetchBytes(const void* from, const void* to) {
  for (const auto* at = static_cast<const char*>(from); at < to;
       at += kCacheLine)
    __builtin_prefetch(at);
}

// `object` may be null.
template <typename T>
void PrefetchObject(const T* object) {
  if (object != nullptr) PrefetchBytes(object, object + 1);
}

// A base for large objects of which the same few fields are read in many.
//
// Allocators place those at multiples of a large power of two, so those fields
// would compete for a small part of each cache. These begin at one of eight
// offsets instead.
struct Staggered {
  static void* operator new(size_t size) {
    auto* block =
        static_cast<char*>(::operator new(size + (kOffsets + 1) * kCacheLine));
    const auto address = std::bit_cast<uintptr_t>(block);
    // The block's own address is kept just before the object.
    void* object = block + (1 + address / kPage % kOffsets) * kCacheLine +
                   (-address % kCacheLine);
    static_cast<void**>(object)[-1] = block;
    return object;
  }
  static void operator delete(void* object) {
    if (object != nullptr) ::operator delete(static_cast<void**>(object)[-1]);
  }

 private:
  static constexpr size_t kOffsets = 8;
  static constexpr size_t kPage = 4096;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_CACHE_LINES_H_
