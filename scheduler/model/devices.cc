#include "scheduler/model/devices.h"

#include <bit>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

// The `TYPE=VALUE` parts of an attribute or a tag.
std::vector<std::pair<absl::string_view, absl::string_view>> PartsOf(
    absl::string_view text) {
  std::vector<std::pair<absl::string_view, absl::string_view>> parts;
  for (const absl::string_view part :
       absl::StrSplit(text, ';', absl::SkipWhitespace())) {
    parts.emplace_back(absl::StrSplit(part, absl::MaxSplits('=', 1)));
    parts.back().first = absl::StripAsciiWhitespace(parts.back().first);
  }
  return parts;
}

}  // namespace

absl::StatusOr<DeviceLayout> ReadLayout(const Tags& attributes,
                                        const Resource& capacity,
                                        const TypeTable& types) {
  DeviceLayout layout;
  const std::string* text = FindTag(attributes, kDevicesTag);
  if (text == nullptr) return layout;
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "attribute %s is %s: %s", kDevicesTag, Quoted(*text), cause));
  };
  absl::flat_hash_set<absl::string_view> named;
  size_t devices = 0;
  for (const auto& [name, value] : PartsOf(*text)) {
    uint32_t count = 0;
    if (name.empty() || !absl::SimpleAtoi(value, &count) ||
        !named.insert(name).second)
      return refuse(
          "name each type once, with its number of devices, as in "
          "nvidia.com/gpu=8;example.com/fpga=2");
    devices += count;
    if (devices > limits::kDevicesPerNode)
      return refuse(
          absl::StrFormat("that is past the limit of %d devices a node",
                          limits::kDevicesPerNode));
    const std::optional<TypeId> type = types.Find(name);
    const int64_t amount = type.has_value() ? capacity.Get(*type) : 0;
    if (amount == 0) continue;
    if (count == 0 || amount % count != 0)
      return refuse(absl::StrFormat(
          "the capacity of %s, %d, cannot be divided equally among %d devices",
          Quoted(name), amount, count));
    layout.push_back({.type = *type,
                      .first = layout.empty() ? 0 : layout.back().end(),
                      .count = count,
                      .each = amount / count});
  }
  return layout;
}

DeviceSet ReadDevices(const AskDetails* details, const DeviceLayout& layout,
                      const TypeTable& types) {
  const std::string* text = details == nullptr || layout.empty()
                                ? nullptr
                                : FindTag(details->tags, kDevicesTag);
  if (text == nullptr) return 0;
  DeviceSet devices = 0;
  for (const auto& [name, numbers] : PartsOf(*text)) {
    const auto bank =
        std::ranges::find(layout, types.Find(name), &DeviceBank::type);
    if (bank == layout.end()) continue;
    for (const absl::string_view digits : absl::StrSplit(numbers, ',')) {
      size_t number = 0;
      if (absl::SimpleAtoi(digits, &number) && number < bank->count)
        devices |= DeviceSet{1} << (bank->first + number);
    }
  }
  return devices;
}

std::string FormatDevices(DeviceSet devices, const DeviceLayout& layout,
                          const TypeTable& types) {
  std::string text;
  for (const DeviceBank& bank : layout) {
    if ((devices & bank.all()) == 0) continue;
    absl::StrAppend(&text, text.empty() ? "" : ";", types.name(bank.type));
    const char* separator = "=";
    for (size_t number = 0; number < bank.count; ++number) {
      if (Has(devices, bank.first + number))
        absl::StrAppend(&text, std::exchange(separator, ","), number);
    }
  }
  return text;
}

bool AreDevicesFor(const Resource& size, DeviceSet devices,
                   const DeviceLayout& layout) {
  for (const DeviceBank& bank : layout) {
    if (std::cmp_not_equal(std::popcount(devices & bank.all()),
                           bank.CountFor(size)))
      return false;
    devices &= ~bank.all();
  }
  return devices == 0;
}

DeviceSet Translate(DeviceSet devices, const DeviceLayout& from,
                    const DeviceLayout& to) {
  DeviceSet translated = 0;
  for (const DeviceBank& former : from) {
    const auto bank = std::ranges::find(to, former.type, &DeviceBank::type);
    if (bank != to.end())
      translated |= ((devices & former.all()) >> former.first << bank->first) &
                    bank->all();
  }
  return translated;
}

}  // namespace berth
