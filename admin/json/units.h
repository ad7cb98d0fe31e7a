#ifndef BERTH_ADMIN_JSON_UNITS_H_
#define BERTH_ADMIN_JSON_UNITS_H_

#include <boost/json/value.hpp>
#include <string>

#include "absl/time/time.h"
#include "core/quantity.h"

namespace berth {

// 100 × used ÷ max, rounded down, for each type that has both. It may exceed
// 100. Any use of a maximum of 0 is 100.
NamedResource Percentages(const NamedResource& used, const NamedResource& max);

// A weight of node sorting. Boost would write the double 1 as 1E0.
boost::json::value WeightJson(double weight);

// As Go writes a duration that is not negative: `500ms`, `30s`, `1h0m0s`.
std::string FormatGoDuration(absl::Duration duration);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_UNITS_H_
