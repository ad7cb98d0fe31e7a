#include "simulator/reports/wording.h"

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/quantity.h"
#include "simulator/workload.h"

namespace berth {

std::string Decimal(double value, int digits) {
  std::string text = absl::StrFormat("%.*f", digits, value);
  if (digits == 0) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string PlainSeconds(absl::Duration duration) {
  return Decimal(absl::ToDoubleSeconds(duration), 6);
}

std::string Readable(absl::Duration duration) {
  constexpr int64_t kMinute = 60;
  constexpr int64_t kHour = 60 * kMinute;
  constexpr int64_t kDay = 24 * kHour;
  const int64_t seconds = absl::ToInt64Seconds(duration);
  if (seconds < kMinute) {
    return Decimal(absl::ToDoubleSeconds(duration), 2) + "s";
  }
  if (seconds < kHour) {
    return absl::StrCat(seconds / kMinute, "m ", seconds % kMinute, "s");
  }
  if (seconds < kDay) {
    return absl::StrCat(seconds / kHour, "h ", seconds % kHour / kMinute, "m");
  }
  return absl::StrCat(seconds / kDay, "d ", seconds % kDay / kHour, "h");
}

std::string Percent(double ratio) {
  return absl::StrFormat("%.1f%%", 100 * ratio);
}

std::string RoughQuantity(const std::string& type, double amount,
                          int64_t units_per_gpu) {
  const char* unit = "";
  if (type == kVcore) amount /= 1000;
  if (type == kGpu) amount /= static_cast<double>(units_per_gpu);
  if (type == kMemory) {
    for (const char* larger : {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}) {
      if (amount < 1024) break;
      amount /= 1024;
      unit = larger;
    }
  }
  return Decimal(amount, amount < 100 ? 2 : 0) + unit;
}

}  // namespace berth
