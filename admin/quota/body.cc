#include "admin/quota/body.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/config/duration.h"
#include "core/text.h"

namespace berth {
namespace {

absl::Status CheckKnown(absl::string_view kind, absl::string_view name,
                        config::Words known) {
  if (std::ranges::count(known, name) > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown ", kind, " ", Quoted(name), "; ", config::Suggest(name, known)));
}

}  // namespace

BodyObject::BodyObject(const boost::json::value& value, absl::string_view what,
                       config::Words fields, absl::Status& fault)
    : object_(value.if_object()), fault_(fault) {
  if (object_ == nullptr) {
    Refuse(what, "a JSON object");
    return;
  }
  for (const auto& member : *object_) {
    if (fault_.ok())
      fault_ = CheckKnown("field", std::string(member.key()), fields);
  }
}

const boost::json::value* BodyObject::Find(absl::string_view field) const {
  const auto* value = object_ == nullptr
                          ? nullptr
                          : object_->if_contains({field.data(), field.size()});
  return value == nullptr || value->is_null() ? nullptr : value;
}

void BodyObject::Refuse(absl::string_view field,
                        absl::string_view wanted) const {
  fault_.Update(
      absl::InvalidArgumentError(absl::StrCat(field, " must be ", wanted)));
}

std::string BodyObject::Text(absl::string_view field) const {
  const auto* value = Find(field);
  if (value == nullptr) return "";
  if (const auto* text = value->if_string())
    return {text->data(), text->size()};
  Refuse(field, "a string");
  return "";
}

std::optional<int64_t> BodyObject::Integer(absl::string_view field) const {
  const auto* value = Find(field);
  if (value == nullptr) return std::nullopt;
  if (value->is_int64()) return value->get_int64();
  // Some encoders write every number with a fraction.
  if (const double* real = value->if_double(); real != nullptr &&
                                               std::abs(*real) < 0x1p53 &&
                                               std::trunc(*real) == *real) {
    return static_cast<int64_t>(*real);
  }
  Refuse(field, "a whole number within 64 bits, without quotes");
  return std::nullopt;
}

std::optional<absl::Duration> BodyObject::Duration(
    absl::string_view field) const {
  const auto* value = Find(field);
  if (value == nullptr) return std::nullopt;
  const auto duration =
      value->is_string() ? ParseGoDuration(Text(field)) : std::nullopt;
  if (!duration.has_value())
    Refuse(field, "a duration such as \"30s\" or \"5m\"");
  return duration;
}

Quantities BodyObject::QuantitiesIn(absl::string_view field) const {
  constexpr char kWanted[] = R"(a map of quantities, such as {"cpu": "500m"})";
  Quantities quantities;
  const auto* value = Find(field);
  if (value == nullptr) return quantities;
  if (!value->is_object()) {
    Refuse(field, kWanted);
    return quantities;
  }
  for (const auto& member : value->get_object()) {
    const std::optional<std::string> text = QuantityText(member.value());
    if (!text.has_value()) Refuse(field, kWanted);
    quantities[std::string(member.key())] = text.value_or("");
  }
  return quantities;
}

std::vector<const boost::json::value*> BodyObject::List(
    absl::string_view field) const {
  std::vector<const boost::json::value*> entries;
  const auto* value = Find(field);
  if (value == nullptr || !value->is_array()) {
    Refuse(field, "a list");
    return entries;
  }
  for (const boost::json::value& entry : value->get_array())
    entries.push_back(&entry);
  return entries;
}

std::optional<std::string> QuantityText(const boost::json::value& value) {
  if (const auto* text = value.if_string())
    return std::string(text->data(), text->size());
  if (value.is_int64()) return absl::StrCat(value.get_int64());
  if (value.is_uint64()) return absl::StrCat(value.get_uint64());
  // Boost's reading of a fraction can be off in its last digit, which rounding
  // up would turn into a whole unit.
  if (value.is_double()) return absl::StrFormat("%.15g", value.get_double());
  return std::nullopt;
}

absl::Status CheckParameters(const Call& call, config::Words known) {
  absl::Status fault;
  for (const auto& [name, value] : call.query)
    fault.Update(CheckKnown("parameter", name, known));
  return fault;
}

}  // namespace berth
