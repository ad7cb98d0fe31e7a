#ifndef BERTH_ADMIN_JSON_QUEUE_JSON_H_
#define BERTH_ADMIN_JSON_QUEUE_JSON_H_

#include "absl/strings/string_view.h"
#include "admin/json/json.h"
#include "scheduler/views/views.h"

namespace berth {

// Without `children`.
JsonObject QueueJson(const QueueView& queue, absl::string_view partition);

// In the form of a queue's `template`.
JsonObject SettingsJson(const QueueSettings& settings);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_QUEUE_JSON_H_
