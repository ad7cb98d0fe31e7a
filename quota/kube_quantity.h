#ifndef BERTH_QUOTA_KUBE_QUANTITY_H_
#define BERTH_QUOTA_KUBE_QUANTITY_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// Quantities as Kubernetes writes them: `500m`, `1.5Gi`, `1e3`. Those of
// queues.yaml have another grammar.
namespace berth {

inline constexpr char kCpu[] = "cpu";

// Each refuses a quantity that is malformed, negative or past 64 bits.

// In thousandths for `cpu`, `requests.cpu` and `limits.cpu`, and else in whole
// units. Exact, but for being rounded up.
absl::StatusOr<int64_t> ParseKubeAmount(absl::string_view resource,
                                        absl::string_view text);
// In cores and bytes.
absl::StatusOr<double> ParseKubeFigure(absl::string_view text);

// What ParseKubeAmount() reads back as `amount`.
std::string FormatKubeAmount(absl::string_view resource, int64_t amount);
// The shortest decimal without an exponent that reads back as `figure`.
std::string FormatDecimal(double figure);

}  // namespace berth

#endif  // BERTH_QUOTA_KUBE_QUANTITY_H_
