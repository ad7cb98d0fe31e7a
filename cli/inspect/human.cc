#include "cli/inspect/human.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/quantity.h"

namespace berth {

namespace {

std::string Decimal(double value, int digits) {
  std::string text = absl::StrFormat("%.*f", digits, value);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string Styled(const char* code, const std::string& text) {
  return IsFancyTerminal() ? absl::StrCat("\x1b[", code, "m", text, "\x1b[0m")
                           : text;
}

}  // namespace

std::string OrDash(const std::string& text) {
  return text.empty() ? "-" : text;
}

std::string HumanAmount(absl::string_view type, int64_t amount) {
  auto value = static_cast<double>(amount);
  if (type == kVcore) return Decimal(value / 1000, 3);
  if (type != kMemory && type != "ephemeral-storage")
    return absl::StrCat(amount);
  const char* unit = "";
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}) {
    if (std::abs(value) < 1024) break;
    value /= 1024;
    unit = larger;
  }
  return Decimal(value, 1) + unit;
}

std::string HumanResource(JsonView resource) {
  std::vector<std::string> parts;
  for (const auto& [type, amount] : resource.Members())
    parts.push_back(
        absl::StrCat(type, "=", HumanAmount(type, amount.Number())));
  return OrDash(absl::StrJoin(parts, ","));
}

std::string UsedOf(JsonView used, JsonView all) {
  std::set<std::string> types;
  for (const JsonView resource : {used, all}) {
    for (const auto& member : resource.Members()) types.insert(member.first);
  }
  if (types.empty()) return "-";
  return absl::StrJoin(
      types, ",", [&](std::string* out, const std::string& type) {
        absl::StrAppend(out, type, "=", HumanAmount(type, used[type].Number()));
        if (all[type].present())
          absl::StrAppend(out, "/", HumanAmount(type, all[type].Number()));
      });
}

std::string HumanDuration(absl::Duration duration) {
  const int64_t seconds = std::max<int64_t>(absl::ToInt64Seconds(duration), 0);
  if (seconds < 60) return absl::StrCat(seconds, "s");
  if (seconds < 3600) return absl::StrCat(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86'400)
    return absl::StrCat(seconds / 3600, "h", seconds % 3600 / 60, "m");
  return absl::StrCat(seconds / 86'400, "d", seconds % 86'400 / 3600, "h");
}

std::string HumanStart(JsonView waiting) {
  const JsonView seconds = waiting["expectedStartSeconds"];
  if (!seconds.present()) return "";
  return (waiting["expectedStartBasis"].Text() == "estimates" ? "" : "~") +
         HumanDuration(absl::Seconds(seconds.Number()));
}

std::string HumanTime(JsonView time) {
  return time.present() ? absl::FormatTime("%Y-%m-%d %H:%M:%S",
                                           absl::FromUnixNanos(time.Number()),
                                           absl::LocalTimeZone())
                        : "-";
}

std::string HumanAge(JsonView time) {
  return time.present()
             ? HumanDuration(absl::Now() - absl::FromUnixNanos(time.Number()))
             : "-";
}

bool IsFancyTerminal() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) == 1 &&
         (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || absl::string_view(terminal) != "dumb");
}

std::string Bold(const std::string& text) { return Styled("1", text); }
std::string Notable(const std::string& text) { return Styled("33", text); }

}  // namespace berth
