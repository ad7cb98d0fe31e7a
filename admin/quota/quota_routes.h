#ifndef BERTH_ADMIN_QUOTA_QUOTA_ROUTES_H_
#define BERTH_ADMIN_QUOTA_QUOTA_ROUTES_H_

#include <string>

#include "admin/http/message.h"

namespace berth {

class ClusterAdmin;
class Exposition;
class JobAdmission;
class Router;
class SharedQuotas;
class TokenPools;
class UsageLedger;

// Each adds routes under /berth/v1. The other arguments must outlive the
// router.

// /pools.
void AddPoolRoutes(Router& router, TokenPools& pools);
// /jobs and /quotas.
void AddJobRoutes(Router& router, JobAdmission& admission);
// For AddRestRoutes(): why the job of that id or applicationId waits.
HttpResponse ExplainJob(JobAdmission& admission, const std::string& name);
// /usage.
void AddUsageHistoryRoutes(Router& router, UsageLedger& ledger,
                           ClusterAdmin& cluster);

// The metrics of all three, as last heard from the store.
void AddQuotaMetrics(SharedQuotas& shared, JobAdmission& admission,
                     Exposition& out);

}  // namespace berth

#endif  // BERTH_ADMIN_QUOTA_QUOTA_ROUTES_H_
