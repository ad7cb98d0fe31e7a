#include "admin/routes/routes.h"

namespace berth {

void AddExplainRoutes(Router& /*router*/, ClusterAdmin& /*cluster*/) {}

}  // namespace berth
