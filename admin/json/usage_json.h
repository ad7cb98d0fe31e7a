#ifndef BERTH_ADMIN_JSON_USAGE_JSON_H_
#define BERTH_ADMIN_JSON_USAGE_JSON_H_

#include "admin/json/json.h"
#include "scheduler/views/views.h"

namespace berth {

JsonObject UserJson(const ConsumerView& user);
JsonObject GroupJson(const ConsumerView& group);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_USAGE_JSON_H_
