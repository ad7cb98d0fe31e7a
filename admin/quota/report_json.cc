#include "admin/quota/report_json.h"

#include <google/protobuf/util/json_util.h>

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "admin/json/json.h"
#include "admin/quota/body.h"
#include "core/text.h"
#include "si-proto/usage.pb.h"

namespace berth {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

const FieldDescriptor* FieldNamed(const Descriptor& type,
                                  absl::string_view name) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->name() == name || type.field(i)->json_name() == name)
      return type.field(i);
  }
  return nullptr;
}

// What has the wrong shape is left for protobuf's parser to refuse.
void ForEachQuantity(boost::json::value& value, const Descriptor* type,
                     absl::FunctionRef<void(boost::json::value&)> visit) {
  if (type == nullptr) return;
  if (type == api::Quantity::descriptor()) return visit(value);
  if (!value.is_object()) return;
  for (auto& member : value.get_object()) {
    const FieldDescriptor* field =
        FieldNamed(*type, {member.key().data(), member.key().size()});
    if (field == nullptr) continue;
    if (auto* map = member.value().if_object();
        map != nullptr && field->is_map()) {
      const Descriptor* entries =
          field->message_type()->map_value()->message_type();
      for (auto& entry : *map) ForEachQuantity(entry.value(), entries, visit);
    } else if (auto* list = member.value().if_array()) {
      for (auto& entry : *list)
        ForEachQuantity(entry, field->message_type(), visit);
    } else {
      ForEachQuantity(member.value(), field->message_type(), visit);
    }
  }
}

}  // namespace

absl::Status ParseReportJson(absl::string_view text,
                             google::protobuf::Message& report) {
  absl::StatusOr<boost::json::value> json = ParseJson(text);
  if (!json.ok()) return json.status();
  if (!json->is_object())
    return absl::InvalidArgumentError("the body must be a JSON object");
  ForEachQuantity(*json, report.GetDescriptor(),
                  [](boost::json::value& quantity) {
                    if (const auto plain = QuantityText(quantity))
                      quantity.emplace_object()["string"] = *plain;
                  });
  const auto parsed =
      google::protobuf::util::JsonStringToMessage(JsonText(*json), &report);
  if (parsed.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the body is not a ", report.GetDescriptor()->name(), ": ",
                   Printable(Truncate(parsed.message().ToString(), 500))));
}

absl::StatusOr<boost::json::value> ReportJson(
    const google::protobuf::Message& report) {
  std::string text;
  const auto printed =
      google::protobuf::util::MessageToJsonString(report, &text);
  if (!printed.ok()) return absl::DataLossError(printed.message().ToString());
  absl::StatusOr<boost::json::value> json = ParseJson(text);
  if (!json.ok()) return json;
  ForEachQuantity(*json, report.GetDescriptor(),
                  [](boost::json::value& quantity) {
                    if (auto* object = quantity.if_object())
                      quantity = boost::json::value((*object)["string"]);
                  });
  return json;
}

}  // namespace berth
