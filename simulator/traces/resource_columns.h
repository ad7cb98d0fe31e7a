#ifndef BERTH_SIMULATOR_TRACES_RESOURCE_COLUMNS_H_
#define BERTH_SIMULATOR_TRACES_RESOURCE_COLUMNS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "simulator/traces/row.h"
#include "simulator/workload.h"

namespace berth {

// The columns of job lists and node lists that give amounts of resources.

// The type that a title such as `CPUs` or `mem` stands for, or else empty.
std::string UsualType(absl::string_view title);
// Whether it is like `example.com/fpga`.
bool IsQualified(absl::string_view title);

// Gives each column that is a resource the name of its type, and returns those.
// `type_of` is empty for any other title. If there is none, the error ends with
// `advice`.
absl::StatusOr<std::vector<std::string>> FindTypes(
    Header& header, absl::FunctionRef<std::string(const std::string&)> type_of,
    absl::string_view advice);

// It holds no zero.
NamedResource ReadAmounts(Row& row, const std::vector<std::string>& types,
                          int64_t units_per_gpu);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_RESOURCE_COLUMNS_H_
