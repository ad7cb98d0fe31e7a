#ifndef BERTH_SCHEDULER_MODEL_ROOM_H_
#define BERTH_SCHEDULER_MODEL_ROOM_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/resource.h"
#include "scheduler/model/devices.h"

namespace berth {

// How many of `size` fit in `amounts`, up to `most`.
int64_t HowMany(const Resource& size, const Resource& amounts, int64_t most);

// Amounts on one node, by type and by device: what is free there, or is wanted,
// or will come back. Any of them may be negative.
//
// It refers to its node's layout, and must not outlive that.
class Room {
 public:
  Room() = default;
  // Nothing, on these devices.
  explicit Room(const DeviceLayout& layout)
      : banks_(layout), devices_(layout.empty() ? 0 : layout.back().end()) {}
  // These amounts, with every device whole.
  Room(const DeviceLayout& layout, Resource amounts);

  const Resource& amounts() const { return amounts_; }
  int64_t Get(TypeId type) const { return amounts_.Get(type); }
  absl::Span<const int64_t> devices() const { return devices_; }

  // Adds `times` × `size`, and its share of each device in `on`.
  void Add(const Resource& size, DeviceSet on, int64_t times = 1) {
    amounts_.Add(size, times);
    if (on != 0) AddShares(size, on, times);
  }
  void Add(const Room& other, int sign = 1);
  // Less `kept`, and never negative. No amount of `kept` is negative.
  Room Without(const Room& kept) const;
  Room Positive() const;

  // Whether `size` fits on some devices.
  bool Fits(const Resource& size) const {
    return size.FitsIn(amounts_) &&
           (devices_.empty() || size.FitsIn(Largest()));
  }

  // Whether it has all that `wanted` names.
  bool Holds(const Room& wanted) const;
  // The most that one ask could have: a size fits if and only if it fits in
  // this. Of a type with devices that is the whole ones or, if there is none,
  // the largest part.
  Resource Largest() const;
  // How many of `size` fit together, up to `most`.
  int64_t HowMany(const Resource& size, int64_t most) const;

  // The devices for `size`. Of those with room for it, the `preferred` come
  // first and then the fullest. If they are too few, the emptiest others make
  // up the number.
  DeviceSet Choose(const Resource& size, DeviceSet preferred = 0) const;
  // Devices on which all `sizes` fit together, whatever the amounts by type.
  // The search gives up after a few hundred wrong turns, and adds the steps
  // that it took to `effort`.
  std::optional<std::vector<DeviceSet>> ChooseForAll(
      absl::Span<const Resource* const> sizes, int64_t& effort) const;

  bool operator==(const Room&) const = default;

 private:
  void AddShares(const Resource& size, DeviceSet on, int64_t times);

  Resource amounts_;
  absl::Span<const DeviceBank> banks_;
  std::vector<int64_t> devices_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_ROOM_H_
