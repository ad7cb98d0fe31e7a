#include "admin/console/console.h"

namespace berth {

void AddConsoleRoutes(Router& /*router*/) {}

}  // namespace berth
