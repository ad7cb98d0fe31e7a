#ifndef BERTH_ADMIN_JSON_ALLOCATION_JSON_H_
#define BERTH_ADMIN_JSON_ALLOCATION_JSON_H_

#include "absl/time/time.h"
#include "admin/json/json.h"
#include "scheduler/views/views.h"

namespace berth {

JsonObject AllocationJson(const AllocationView& allocation);
JsonObject ForeignAllocationJson(const AllocationView& allocation);
// `now` is when its obstacle was found.
JsonObject AskJson(const AllocationView& ask, absl::Time now);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_ALLOCATION_JSON_H_
