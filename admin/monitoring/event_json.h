#ifndef BERTH_ADMIN_MONITORING_EVENT_JSON_H_
#define BERTH_ADMIN_MONITORING_EVENT_JSON_H_

#include "admin/json/json.h"
#include "scheduler/model/journal/event_ring.h"

namespace berth {

// The event with YuniKorn's numbers, and put into words.
JsonObject EventJson(const EventRecord& event);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_EVENT_JSON_H_
