#ifndef BERTH_ADMIN_HISTORY_AMOUNTS_H_
#define BERTH_ADMIN_HISTORY_AMOUNTS_H_

#include <string>

#include "admin/json/json.h"
#include "scheduler/model/run_update.h"

namespace berth {

// Amounts by type, as the history's tables and routes have them: JSON objects.

template <typename Amounts>
std::string AmountsText(const Amounts& amounts) {
  JsonObject json;
  for (const auto& [type, amount] : amounts) json.Always(type, amount);
  return json.Text();
}

// What is no such object reads as empty.
NamedResource ReadAmounts(const std::string& text);
ResourceSeconds ReadSeconds(const std::string& text);

template <typename Amounts>
void AddTimes(const Amounts& amounts, double times, ResourceSeconds& sum) {
  if (times <= 0) return;
  for (const auto& [type, amount] : amounts)
    sum[type] += static_cast<double>(amount) * times;
}

// To three decimals, and without an exponent if it is whole or large.
boost::json::value RoundedJson(double number);
JsonObject RoundedJson(const ResourceSeconds& used);

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_AMOUNTS_H_
