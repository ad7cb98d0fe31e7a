#include "admin/status/health.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/config/duration.h"
#include "scheduler/views/invariants.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

constexpr absl::Duration kDefaultCheckInterval = absl::Seconds(30);
constexpr size_t kOffendersNamed = 100;

absl::Duration CheckInterval(const ClusterContext& context) {
  std::optional<absl::Duration> least;
  for (const Registration* registration : context.Registrations()) {
    const std::string* text =
        FindTag(registration->extra_config, "health.checkInterval");
    absl::Duration interval = kDefaultCheckInterval;
    if (text != nullptr && ParseGoDuration(*text) > absl::ZeroDuration()) {
      interval = *ParseGoDuration(*text);
    }
    least = std::min(interval, least.value_or(interval));
  }
  return least.value_or(kDefaultCheckInterval);
}

std::string Diagnosis(HealthView::Faults faults) {
  std::ranges::sort(faults);
  faults.erase(std::ranges::unique(faults).begin(), faults.end());
  if (faults.size() > kOffendersNamed) {
    const size_t more = faults.size() - kOffendersNamed;
    faults.resize(kOffendersNamed);
    faults.push_back(absl::StrCat("and ", more, " more"));
  }
  return absl::StrJoin(faults, "; ");
}

JsonObject HealthJson(const HealthView& view) {
  bool healthy = true;
  std::vector<JsonObject> checks;
  const auto add = [&](const char* name, const char* description,
                       const HealthView::Faults& faults) {
    healthy &= faults.empty();
    JsonObject& check = checks.emplace_back();
    check.Set("Name", name);
    check.Always("Succeeded", faults.empty());
    check.Set("Description", description);
    check.Set("DiagnosisMessage", Diagnosis(faults));
  };
  add("Scheduling errors",
      "The books of queues, applications, users and groups add up", view.other);
  add("Failed nodes", "Every node is indexed as its state requires",
      view.other_of_nodes);
  add("Negative resources", "No partition has a negative capacity or usage",
      view.negative_partitions);
  add("Negative resources", "No node is overcommitted or has a negative amount",
      view.negative_nodes);
  add("Consistency of data", "A partition's capacity is the sum of its nodes'",
      view.partition_sums);
  add("Consistency of data",
      "A node's capacity is what is allocated, occupied and available",
      view.node_sums);
  add("Reservation check", "Reports the reservations per node", {});
  checks.back().Set(
      "DiagnosisMessage",
      absl::StrFormat("%.2f reservations per node: %d on %d",
                      static_cast<double>(view.reservations) /
                          static_cast<double>(std::max<int64_t>(view.nodes, 1)),
                      view.reservations, view.nodes));
  add("Orphan allocation on node check",
      "What a node holds belongs to an application", view.orphans_on_nodes);
  add("Orphan allocation on app check",
      "What an application holds is on a node", view.orphans_in_applications);

  JsonObject json;
  json.Always("Healthy", healthy);
  json.Always("HealthChecks", std::move(checks));
  return json;
}

}  // namespace

JsonObject HealthCheck::Report(absl::Time now) {
  const std::lock_guard lock(mutex_);
  absl::Duration interval;
  std::vector<std::string> names;
  cluster_.Inspect([&](ClusterContext& context) {
    interval = CheckInterval(context);
    for (const Partition* partition : context.Partitions()) {
      names.push_back(IdentityOf(*partition).qualified_name);
    }
  });
  // Callers may arrive out of order, and the clock may be set back.
  if (absl::AbsDuration(now - audited_) < interval) return report_;

  HealthView view;
  for (const std::string& name : names) {
    HealthAudit audit;
    for (bool done = false; !done;) {
      cluster_.Inspect([&](ClusterContext& context) {
        const Partition* partition = context.FindPartition(name);
        done = partition == nullptr || audit.Step(*partition, view);
      });
    }
  }
  report_ = HealthJson(view);
  audited_ = now;
  return report_;
}

}  // namespace berth
