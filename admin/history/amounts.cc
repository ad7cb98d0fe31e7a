#include "admin/history/amounts.h"

#include <cmath>

namespace berth {
namespace {

template <typename Amounts>
Amounts ReadObject(const std::string& text) {
  Amounts amounts;
  const absl::StatusOr<boost::json::value> json = ParseJson(text);
  if (!json.ok() || !json->is_object()) return amounts;
  for (const auto& member : json->get_object()) {
    boost::json::error_code ignored;
    amounts[std::string(member.key())] =
        member.value().to_number<typename Amounts::mapped_type>(ignored);
  }
  return amounts;
}

}  // namespace

NamedResource ReadAmounts(const std::string& text) {
  return ReadObject<NamedResource>(text);
}

ResourceSeconds ReadSeconds(const std::string& text) {
  return ReadObject<ResourceSeconds>(text);
}

boost::json::value RoundedJson(double number) {
  const double rounded =
      number < 1e6 ? std::round(number * 1000) / 1000 : std::round(number);
  if (rounded == std::floor(rounded) && rounded < 9e18)
    return static_cast<int64_t>(rounded);
  return rounded;
}

JsonObject RoundedJson(const ResourceSeconds& used) {
  JsonObject json;
  for (const auto& [type, amount] : used) json.Add(type, RoundedJson(amount));
  return json;
}

}  // namespace berth
