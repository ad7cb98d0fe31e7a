#include "admin/json/units.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace berth {

NamedResource Percentages(const NamedResource& used, const NamedResource& max) {
  NamedResource percentages;
  for (const auto& [type, amount] : used) {
    const auto limit = max.find(type);
    if (limit == max.end()) continue;
    const absl::int128 percent =
        limit->second > 0 ? absl::int128(amount) * 100 / limit->second : 100;
    percentages[type] =
        static_cast<int64_t>(std::min<absl::int128>(percent, INT64_MAX));
  }
  return percentages;
}

boost::json::value WeightJson(double weight) {
  if (weight == std::floor(weight) && weight <= INT32_MAX) {
    return static_cast<int32_t>(weight);
  }
  return weight;
}

std::string FormatGoDuration(absl::Duration duration) {
  if (duration == absl::ZeroDuration()) return "0s";
  if (duration < absl::Seconds(1)) {
    return absl::StrReplaceAll(absl::FormatDuration(duration),
                               {{"us", "\u00b5s"}});
  }
  // Abseil leaves out the units that are 0, and Go only the leading ones.
  const int64_t hours = absl::IDivDuration(duration, absl::Hours(1), &duration);
  const int64_t minutes =
      absl::IDivDuration(duration, absl::Minutes(1), &duration);
  std::string text;
  if (hours > 0) absl::StrAppend(&text, hours, "h");
  if (hours > 0 || minutes > 0) absl::StrAppend(&text, minutes, "m");
  absl::StrAppend(&text, absl::ToInt64Seconds(duration));
  if (const int64_t nanos =
          absl::ToInt64Nanoseconds(duration % absl::Seconds(1));
      nanos > 0) {
    absl::StrAppend(&text, ".", absl::Dec(nanos, absl::kZeroPad9));
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text + "s";
}

}  // namespace berth
