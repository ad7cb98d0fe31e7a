#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/inspect/human.h"
#include "cli/inspect/tables.h"

namespace berth {
namespace {

std::string CapText(JsonView cap) {
  return cap.present() ? absl::StrCat(cap.Number()) : "-";
}

std::string FigureText(JsonView figure) {
  return absl::StrCat(std::round(figure.Real() * 1000) / 1000);
}

// `cpu=2,memory=1Gi`, from quantities or from cores and bytes.
std::string AmountsText(JsonView amounts) {
  return OrDash(absl::StrJoin(
      amounts.Members(), ",", [](std::string* out, const auto& member) {
        const auto& [resource, amount] = member;
        std::string text = amount.Text();
        if (text.empty()) {
          text = resource == "memory"
                     ? HumanAmount(resource, std::llround(std::clamp(
                                                 amount.Real(), 0.0, 9e18)))
                     : FigureText(amount);
        }
        absl::StrAppend(out, resource, "=", text);
      }));
}

}  // namespace

Rows PoolRows(const std::vector<JsonView>& pools) {
  Rows rows = {{"POOL", "HELD/QUOTA", "WAITING", "PROJECT-CAP", "DOMAIN-CAP"}};
  for (const JsonView pool : pools) {
    rows.push_back(
        {pool["name"].Text(),
         absl::StrCat(pool["held"].Number(), "/", pool["quota"].Number()),
         absl::StrCat(pool["waiting"].Number()), CapText(pool["projectCap"]),
         CapText(pool["domainCap"])});
  }
  return rows;
}

Rows TokenRows(const std::vector<JsonView>& tokens) {
  Rows rows = {{"TOKEN", "EXPIRES-IN"}};
  for (const JsonView token : tokens) {
    const absl::Duration left =
        absl::FromUnixNanos(token["expires"].Number()) - absl::Now();
    rows.push_back({token["token"].Text(),
                    token["expires"].present() ? HumanDuration(left) : "-"});
  }
  return rows;
}

Rows JobRows(const std::vector<JsonView>& jobs) {
  Rows rows = {
      {"JOB", "TENANT", "STATE", "PRIORITY", "AGE", "REQUEST", "REASON"}};
  for (const JsonView job : jobs) {
    rows.push_back({job["id"].Text(), job["tenant"].Text(), job["state"].Text(),
                    absl::StrCat(job["priority"].Number()),
                    HumanAge(job["arrived"]), AmountsText(job["request"]),
                    OrDash(job["reason"].Text())});
  }
  return rows;
}

Rows UsageHistoryRows(const std::vector<JsonView>& queues) {
  Rows rows = {
      {"POOL", "QUEUE", "HISTORY", "FACTOR", "PRIORITY", "CURRENT", "LEASED"}};
  for (const JsonView queue : queues) {
    rows.push_back({OrDash(queue["pool"].Text()), queue["queue"].Text(),
                    FigureText(queue["history"]), FigureText(queue["factor"]),
                    FigureText(queue["effectivePriority"]),
                    AmountsText(queue["current"]),
                    AmountsText(queue["leased"])});
  }
  return rows;
}

}  // namespace berth
