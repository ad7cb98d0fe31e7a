#ifndef BERTH_CORE_QUANTITY_H_
#define BERTH_CORE_QUANTITY_H_

#include <cstdint>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

// Held in thousandths of a core, and written in cores.
inline constexpr char kVcore[] = "vcore";
// Held and written in bytes.
inline constexpr char kMemory[] = "memory";
// Under Kubernetes, each pod takes one.
inline constexpr char kPods[] = "pods";

// Amounts by type name, in wire units: a resource as it is outside a
// partition. A missing type is not the same as a zero.
using NamedResource = absl::btree_map<std::string, int64_t>;

// Reads an amount of `type` as queues.yaml writes it: `2`, `500m`, `1.5Gi`.
// The error quotes the text and, where one is obvious, offers a correction.
absl::StatusOr<int64_t> ParseQuantity(absl::string_view type,
                                      absl::string_view text);

// The short, exact text that ParseQuantity() reads back as `amount`.
std::string FormatQuantity(absl::string_view type, int64_t amount);

// Reads and writes `vcore=2,memory=4Gi`. An empty text has no types.
absl::StatusOr<NamedResource> ParseResource(absl::string_view text);
std::string FormatResource(const NamedResource& resource);

}  // namespace berth

#endif  // BERTH_CORE_QUANTITY_H_
