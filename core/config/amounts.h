#ifndef BERTH_CORE_CONFIG_AMOUNTS_H_
#define BERTH_CORE_CONFIG_AMOUNTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"
#include "core/quantity.h"

namespace berth::config {

// An amount with the place where the file gives it.
struct Amount {
  // Wide, so that a sum of amounts cannot overflow.
  absl::int128 value;
  // The type is the key. For a sum, this is the last of its terms.
  Field field;

  // `memory "4Gi"`, as written.
  std::string ToString() const;
};

// By the number that an AmountReader gave the type.
using Amounts = absl::btree_map<size_t, Amount>;

bool AllZero(const Amounts& amounts);
NamedResource ToNamed(const Amounts& amounts);

// Calls `report` for each type that both name where `amounts` has more.
void ForEachExcess(
    const Amounts& amounts, const Amounts& bounds,
    absl::FunctionRef<void(const Amount& amount, const Amount& bound)> report);

// Per type, the lesser of the two, or the only one.
Amounts Least(Amounts amounts, const Amounts& others);

void AddTo(Amounts& sum, const Amounts& amounts);

// Reads the mappings from resource type to quantity of one partition.
class AmountReader {
 public:
  explicit AmountReader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // Faulty entries are reported and left out.
  Amounts Read(Field mapping);

  // Only warns of faulty quantities, in a mapping that has no effect.
  void ReadIgnored(Field mapping);

  // The number of the type that is the key of `entry`. Reports one type too
  // many, and warns of a name that was probably not meant.
  std::optional<size_t> NumberType(Field entry);

 private:
  std::optional<absl::StatusOr<int64_t>> Parse(Field entry);

  Diagnostics& diagnostics_;
  absl::flat_hash_map<absl::string_view, size_t> types_;
  bool too_many_types_ = false;
};

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_AMOUNTS_H_
