#ifndef BERTH_SCHEDULER_MODEL_SPARSE_H_
#define BERTH_SCHEDULER_MODEL_SPARSE_H_

#include <memory>

namespace berth {

// Fields that few objects ever set, for the price of one pointer in the others.
template <typename T>
class Sparse {
 public:
  Sparse() = default;
  Sparse(const Sparse& other)
      : set_(other.set_ == nullptr ? nullptr
                                   : std::make_unique<T>(*other.set_)) {}
  Sparse& operator=(const Sparse&) = delete;
  ~Sparse() = default;

  const T* operator->() const {
    static const T unset;
    return set_ == nullptr ? &unset : set_.get();
  }
  T& Edit() {
    if (set_ == nullptr) set_ = std::make_unique<T>();
    return *set_;
  }

 private:
  std::unique_ptr<T> set_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_SPARSE_H_
