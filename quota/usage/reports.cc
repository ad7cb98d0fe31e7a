#include "quota/usage/reports.h"

#include "absl/strings/str_cat.h"
#include "core/quantity.h"
#include "core/text.h"
#include "quota/kube_quantity.h"
#include "quota/names.h"

namespace berth {
namespace {

// The years 1 and 9999. Armada writes the first for a time that is not set.
constexpr int64_t kUnsetSeconds = -62135596800;
constexpr int64_t kLastSeconds = 253402300799;

// Reads the parts of one report, and keeps the first fault.
class ReportReader {
 public:
  template <typename Report>
  explicit ReportReader(const Report& report)
      : fault_(CheckRequiredName("cluster_id", report.cluster_id())) {
    const google::protobuf::Timestamp& time = report.report_time();
    if (!report.has_report_time() || time.seconds() == kUnsetSeconds) {
      fault_.Update(absl::InvalidArgumentError("report_time is required"));
    } else if (time.seconds() < kUnsetSeconds ||
               time.seconds() > kLastSeconds || time.nanos() < 0 ||
               time.nanos() > 999'999'999) {
      fault_.Update(
          absl::InvalidArgumentError("report_time is not a valid time"));
    }
    digest.time =
        absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos());
  }

  ResourceFigures Read(
      const google::protobuf::Map<std::string, api::Quantity>& quantities,
      absl::string_view field) {
    ResourceFigures figures;
    for (const auto& [resource, quantity] : quantities) {
      const absl::StatusOr<double> figure = ParseKubeFigure(quantity.string());
      if (!figure.ok()) {
        fault_.Update(absl::InvalidArgumentError(absl::StrCat(
            field, " of ", Quoted(resource), ": ", figure.status().message())));
      } else if (resource == kVcore) {
        figures[kCpu] += *figure / 1000;
      } else {
        figures[resource] += *figure;
      }
    }
    return figures;
  }

  ResourceFigures& Queue(const std::string& name) {
    fault_.Update(CheckRequiredName("a queue's name", name));
    return digest.queues[name];
  }

  void AddQueues(
      const google::protobuf::RepeatedPtrField<api::QueueReport>& queues) {
    for (const api::QueueReport& queue : queues) {
      AddFigures(Read(queue.resources(), "resources"), Queue(queue.name()));
      Read(queue.resources_used(), "resources_used");
    }
  }

  absl::StatusOr<ReportDigest> Finish() && {
    if (!fault_.ok()) return fault_;
    return std::move(digest);
  }

  ReportDigest digest;

 private:
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<ReportDigest> Digest(const api::ClusterUsageReport& report) {
  ReportReader reader(report);
  ReportDigest& digest = reader.digest;
  reader.AddQueues(report.queues());
  digest.capacity = reader.Read(report.cluster_capacity(), "cluster_capacity");
  reader.Read(report.cluster_available_capacity(),
              "cluster_available_capacity");
  if (!report.node_type_usage_reports().empty()) digest = {.time = digest.time};
  for (const api::NodeTypeUsageReport& nodes :
       report.node_type_usage_reports()) {
    reader.AddQueues(nodes.queues());
    AddFigures(reader.Read(nodes.capacity(), "capacity"), digest.capacity);
    reader.Read(nodes.available_capacity(), "available_capacity");
    reader.Read(nodes.cordoned_usage(), "cordoned_usage");
  }
  return std::move(reader).Finish();
}

absl::StatusOr<ReportDigest> Digest(const api::ClusterLeasedReport& report) {
  ReportReader reader(report);
  for (const api::QueueLeasedReport& queue : report.queues()) {
    AddFigures(reader.Read(queue.resources_leased(), "resources_leased"),
               reader.Queue(queue.name()));
    for (const auto& [priority, leased] :
         queue.resources_leased_by_priority()) {
      reader.Read(leased.resources(), "resources_leased_by_priority");
    }
  }
  return std::move(reader).Finish();
}

api::ClusterResourceUsageReport UsageByPriority(
    const api::ClusterLeasedReport& leased, const std::string& pool,
    absl::Time now) {
  api::ClusterResourceUsageReport report;
  report.set_pool(pool);
  *report.mutable_created() = ToTimestamp(now);
  for (const api::QueueLeasedReport& queue : leased.queues()) {
    api::QueueClusterResourceUsage& usage =
        (*report.mutable_resourcesbyqueue())[queue.name()];
    *usage.mutable_created() = report.created();
    usage.set_queue(queue.name());
    usage.set_executorid(leased.cluster_id());
    for (const auto& [priority, amounts] :
         queue.resources_leased_by_priority()) {
      *(*usage.mutable_resourcesbypriority())[priority].mutable_resources() =
          amounts.resources();
    }
  }
  return report;
}

google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  const timespec parts = absl::ToTimespec(time);
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(parts.tv_sec);
  timestamp.set_nanos(static_cast<int32_t>(parts.tv_nsec));
  return timestamp;
}

void AddFigures(const ResourceFigures& figures, ResourceFigures& sum) {
  for (const auto& [resource, figure] : figures) sum[resource] += figure;
}

}  // namespace berth
