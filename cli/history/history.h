#ifndef BERTH_CLI_HISTORY_HISTORY_H_
#define BERTH_CLI_HISTORY_HISTORY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "admin/http/target.h"
#include "cli/http_client.h"
#include "cli/json_view.h"

namespace berth {

// The subcommands that read what has happened: history, report and audit.
struct HistoryOptions {
  ServerOptions server;
  std::string output = "text";
  // The parameters of the route, as the user has written them. Empty ones are
  // left out.
  std::string since;
  std::string until;
  std::string partition;
  std::string queue;
  std::string user;
  std::string application;
  // Of a report, what to sum by; of the audit trail, a caller.
  std::string by;
  int64_t count = 50;
  bool trace = false;
  bool administrators = false;

  // Adds the period and the filters to `query`. `route` is under /berth/v1.
  absl::StatusOr<boost::json::value> Fetch(const char* route,
                                           Query query) const;
};

absl::Status ListHistory(const HistoryOptions& options);
absl::Status ListAuditTrail(const HistoryOptions& options);
absl::Status PrintReport(const HistoryOptions& options);
absl::Status PrintTrace(const HistoryOptions& options);

// The types that the `field` of any of `rows` has, by name.
std::vector<std::string> TypesIn(const std::vector<JsonView>& rows,
                                 const char* field);

// Resource-seconds for people: the hours of one core, GiB or unit; and what
// those are called.
double HoursOf(const std::string& type, double resource_seconds);
std::string UnitOfHours(const std::string& type);
// To at least three digits.
std::string HoursText(double hours);

}  // namespace berth

#endif  // BERTH_CLI_HISTORY_HISTORY_H_
