#ifndef BERTH_ADMIN_QUOTA_REPORT_JSON_H_
#define BERTH_ADMIN_QUOTA_REPORT_JSON_H_

#include <google/protobuf/message.h>

#include <boost/json/value.hpp>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// Armada's reports in protobuf's JSON, but with each Quantity as a plain
// string.
namespace berth {

absl::Status ParseReportJson(absl::string_view text,
                             google::protobuf::Message& report);

// Fails if it holds a time that JSON cannot.
absl::StatusOr<boost::json::value> ReportJson(
    const google::protobuf::Message& report);

}  // namespace berth

#endif  // BERTH_ADMIN_QUOTA_REPORT_JSON_H_
