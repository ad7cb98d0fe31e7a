#include "rmproxy/embedded_scheduler.h"

#include "rmproxy/rm_proxy.h"

namespace berth {

std::unique_ptr<SchedulerApi> MakeEmbeddedScheduler() {
  return std::make_unique<RmProxy>();
}

}  // namespace berth
