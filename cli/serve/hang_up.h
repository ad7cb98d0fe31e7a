#ifndef BERTH_CLI_SERVE_HANG_UP_H_
#define BERTH_CLI_SERVE_HANG_UP_H_

#include "admin/config/config_service.h"
#include "admin/history/history_service.h"
#include "cli/serve/serve.h"
#include "quota/pools/token_pools.h"

namespace berth {

// Reads the --queues file again, and the pools of the --settings file. A file
// with a fault changes nothing; the log says why.
void OnHangUp(const ServeOptions& options, ConfigService& config,
              TokenPools& pools, ClusterAdmin& cluster,
              HistoryService& history);

}  // namespace berth

#endif  // BERTH_CLI_SERVE_HANG_UP_H_
