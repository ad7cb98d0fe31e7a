#ifndef BERTH_SCHEDULER_MODEL_DEVICES_H_
#define BERTH_SCHEDULER_MODEL_DEVICES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/resource.h"
#include "core/type_table.h"
#include "scheduler/model/input.h"

namespace berth {

// A node's capacity of a type may be divided equally among devices, such as
// the cards of a GPU server. An ask for no more than one device gets a share of
// one, and a larger ask gets whole ones.

// Some of one node's devices, as a bit for each.
using DeviceSet = uint64_t;

// A node's devices of one type. They are the bits from `first` up to `end()`.
struct DeviceBank {
  TypeId type = {};
  size_t first = 0;
  size_t count = 0;
  // The capacity of one. Positive.
  int64_t each = 0;

  size_t end() const { return first + count; }
  DeviceSet all() const { return (~DeviceSet{0} >> (64 - count)) << first; }
  // How many of them `size` takes, and how much of each.
  size_t CountFor(const Resource& size) const {
    const int64_t amount = size.Get(type);
    return amount <= 0
               ? 0
               : std::min(static_cast<size_t>((amount - 1) / each) + 1, count);
  }
  int64_t ShareOf(const Resource& size) const {
    return std::min(size.Get(type), each);
  }

  bool operator==(const DeviceBank&) const = default;
};
using DeviceLayout = std::vector<DeviceBank>;

inline bool Has(DeviceSet devices, size_t device) {
  return ((devices >> device) & 1) != 0;
}

// What a node's attributes say. A type that the capacity lacks has no devices,
// since a driver may start after its node. An error is fit for a rejection.
absl::StatusOr<DeviceLayout> ReadLayout(const Tags& attributes,
                                        const Resource& capacity,
                                        const TypeTable& types);

// Those that the tag names and the node has. `details` may be null.
DeviceSet ReadDevices(const AskDetails* details, const DeviceLayout& layout,
                      const TypeTable& types);
// The value of that tag.
std::string FormatDevices(DeviceSet devices, const DeviceLayout& layout,
                          const TypeTable& types);

// Whether they are just as many of each type as `size` takes.
bool AreDevicesFor(const Resource& size, DeviceSet devices,
                   const DeviceLayout& layout);
// The devices of `to` that have the same types and numbers.
DeviceSet Translate(DeviceSet devices, const DeviceLayout& from,
                    const DeviceLayout& to);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_DEVICES_H_
