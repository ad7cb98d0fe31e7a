#ifndef BERTH_SCHEDULER_INDEX_NUMBERING_H_
#define BERTH_SCHEDULER_INDEX_NUMBERING_H_

#include <cstdint>
#include <vector>

namespace berth {

// Gives objects small numbers, which are unique among those present and are
// then used again. It owns none of them.
template <typename T>
class Numbering {
 public:
  uint32_t Add(T& object) {
    if (free_.empty()) {
      objects_.push_back(&object);
      return static_cast<uint32_t>(objects_.size() - 1);
    }
    const uint32_t number = free_.back();
    free_.pop_back();
    objects_[number] = &object;
    return number;
  }
  void Remove(uint32_t number) {
    objects_[number] = nullptr;
    free_.push_back(number);
  }

  // For a number that was once given. Null if none has it now.
  T* Find(uint32_t number) const { return objects_[number]; }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (T* object : objects_) {
      if (object != nullptr) visit(*object);
    }
  }
  size_t size() const { return objects_.size() - free_.size(); }

 private:
  std::vector<T*> objects_;
  std::vector<uint32_t> free_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_NUMBERING_H_
