#ifndef BERTH_ADMIN_MONITORING_EVENT_SEARCH_H_
#define BERTH_ADMIN_MONITORING_EVENT_SEARCH_H_

#include <cstdint>
#include <string>

#include "admin/json/json.h"
#include "rmproxy/cluster_admin.h"

namespace berth {

// Whatever is empty or 0 lets any event through.
struct EventSearch {
  // Among the events from the first up to, but without, the second.
  int64_t start = 0;
  int64_t end = 0;
  int64_t most = 0;
  // As in YuniKorn's records.
  int64_t type = 0;
  // `[rm]name`.
  std::string partition;
  // The events of that application and of its asks.
  std::string application;
  // Each must be in the event's names or message, in any case.
  std::string words;
};

// Newest first, each with its id and partition. It visits the loop for a few
// hundred events at a time.
JsonList SearchEvents(ClusterAdmin& cluster, const EventSearch& search);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_EVENT_SEARCH_H_
