#ifndef BERTH_ADMIN_JSON_JSON_H_
#define BERTH_ADMIN_JSON_JSON_H_

#include <boost/json/value.hpp>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "rmproxy/clock.h"

namespace berth {

// Always valid JSON, and safe in a terminal: bytes that are not UTF-8 become
// U+FFFD, and all control characters are escaped.
std::string JsonText(const boost::json::value& value);

absl::StatusOr<boost::json::value> ParseJson(absl::string_view text);

// Builds an object. A field may be a string, a number, a bool, a steady time
// (written in Unix nanoseconds of the wall clock), a JsonObject, or an
// optional, list or map of those.
class JsonObject {
 public:
  // Leaves the field out if it is absent, zero, false or empty, as the REST
  // API does with most.
  template <typename T>
  void Set(absl::string_view name, T&& field) {
    boost::json::value value = Convert(std::forward<T>(field));
    if (!IsBlank(value)) Add(name, std::move(value));
  }

  template <typename T>
  void Always(absl::string_view name, T&& field) {
    Add(name, Convert(std::forward<T>(field)));
  }

  // For a field that is JSON already.
  void Add(absl::string_view name, boost::json::value value);

  std::string Text() const { return JsonText(value_); }

 private:
  template <typename T>
  static boost::json::value Convert(T&& field);
  static bool IsBlank(const boost::json::value& value);

  boost::json::value value_ = boost::json::object();
};

// A list that is kept as text, so that a long one never exists as a tree.
class JsonList {
 public:
  void Add(const JsonObject& entry);
  // `entry` must be JSON.
  void AddText(absl::string_view entry);
  std::string Text() &&;

 private:
  std::string text_ = "[";
};

template <typename T>
boost::json::value JsonObject::Convert(T&& field) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::same_as<Plain, JsonObject>) {
    return std::forward<T>(field).value_;
  } else if constexpr (std::is_arithmetic_v<Plain>) {
    return field;
  } else if constexpr (std::same_as<Plain, absl::Time>) {
    return absl::ToUnixNanos(ToWallTime(field));
  } else if constexpr (std::convertible_to<T, absl::string_view>) {
    const absl::string_view text = field;
    return boost::json::string_view(text.data(), text.size());
  } else if constexpr (requires { field.has_value(); }) {
    if (!field.has_value()) return nullptr;
    return Convert(*std::forward<T>(field));
  } else if constexpr (requires { field.begin()->second; }) {
    JsonObject map;
    for (const auto& [name, entry] : field) map.Always(name, entry);
    return std::move(map.value_);
  } else {
    boost::json::array list;
    for (auto& entry : field) {
      if constexpr (std::is_lvalue_reference_v<T>) {
        list.push_back(Convert(entry));
      } else {
        list.push_back(Convert(std::move(entry)));
      }
    }
    return list;
  }
}

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_JSON_H_
