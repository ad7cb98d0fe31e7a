#include "admin/monitoring/event_json.h"

#include <utility>

#include "scheduler/views/event_wording.h"

namespace berth {
namespace {

JsonObject EventAmountJson(const Size& amount) {
  JsonObject json;
  if (amount == nullptr) return json;
  JsonObject quantities;
  for (const auto& [type, value] : *amount) {
    JsonObject quantity;
    quantity.Set("value", value);
    quantities.Always(type, std::move(quantity));
  }
  json.Set("resources", std::move(quantities));
  return json;
}

}  // namespace

JsonObject EventJson(const EventRecord& event) {
  const EventWording wording = WordingOf(event);
  JsonObject json;
  json.Set("type", static_cast<int>(wording.type));
  json.Set("objectID", event.names.object);
  json.Set("message", wording.message);
  json.Set("timestampNano", event.time);
  json.Set("eventChangeType", static_cast<int>(wording.change));
  json.Set("eventChangeDetail", wording.detail);
  json.Set("referenceID", event.names.reference);
  json.Always("resource", EventAmountJson(event.amount));
  return json;
}

}  // namespace berth
