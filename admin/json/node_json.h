#ifndef BERTH_ADMIN_JSON_NODE_JSON_H_
#define BERTH_ADMIN_JSON_NODE_JSON_H_

#include "admin/json/json.h"
#include "scheduler/views/views.h"

namespace berth {

JsonObject NodeJson(const NodeView& node);
JsonObject NodeJson(const BriefNodeView& brief);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_NODE_JSON_H_
