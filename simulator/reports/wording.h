#ifndef BERTH_SIMULATOR_REPORTS_WORDING_H_
#define BERTH_SIMULATOR_REPORTS_WORDING_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"

// Figures as all reports write them.
namespace berth {

// With at most `digits` after the point, and no zeros at the end of them.
std::string Decimal(double value, int digits);

// To the microsecond.
std::string PlainSeconds(absl::Duration duration);

// In its two largest units: `1.5s`, `2m 5s`, `3d 4h`.
std::string Readable(absl::Duration duration);

// `12.5%`.
std::string Percent(double ratio);

// A rounded amount in the units of queues.yaml, with whole GPUs: `2.5`,
// `1.2Ti`.
std::string RoughQuantity(const std::string& type, double amount,
                          int64_t units_per_gpu);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORTS_WORDING_H_
