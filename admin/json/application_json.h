#ifndef BERTH_ADMIN_JSON_APPLICATION_JSON_H_
#define BERTH_ADMIN_JSON_APPLICATION_JSON_H_

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "admin/json/json.h"
#include "scheduler/views/views.h"

namespace berth {

// `now` is when the view was taken.
JsonObject ApplicationJson(const ApplicationView& application,
                           absl::string_view partition, absl::Time now);
JsonObject ApplicationJson(const BriefApplicationView& brief,
                           absl::string_view partition, absl::Time now);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_APPLICATION_JSON_H_
