#ifndef BERTH_RMPROXY_EMBEDDED_SCHEDULER_H_
#define BERTH_RMPROXY_EMBEDDED_SCHEDULER_H_

#include <memory>

#include "si-proto/scheduler_api.h"

namespace berth {

// Starts a scheduler within this process, on threads of its own. It opens no
// port and writes no file, and it logs through spdlog's default logger.
//
// Its destructor waits for callbacks in progress, so it must not be called from
// one.
std::unique_ptr<SchedulerApi> MakeEmbeddedScheduler();

}  // namespace berth

#endif  // BERTH_RMPROXY_EMBEDDED_SCHEDULER_H_
