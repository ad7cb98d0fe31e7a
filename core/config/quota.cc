#include "core/config/quota.h"

#include <limits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/config/scalars.h"

namespace berth::config {
namespace {

using Report = absl::FunctionRef<void(Offset at, const std::string& cause)>;

void FindQuotaFaults(const Quota& quota, const Quota& parent,
                     const Amounts& ceiling, Report report) {
  ForEachExcess(quota.guaranteed, quota.max,
                [&](const Amount& amount, const Amount& bound) {
                  report(amount.field.at(),
                         absl::StrCat("guaranteed ", amount.ToString(),
                                      " exceeds its max of ", bound.ToString(),
                                      "; lower the one or raise the other"));
                });
  ForEachExcess(
      quota.max, ceiling, [&](const Amount& amount, const Amount& bound) {
        report(amount.field.at(),
               absl::StrCat("max ", amount.ToString(), " exceeds ",
                            bound.ToString(), ", the max of a queue above it"));
      });
  const int64_t allowed = parent.applications.value_or(0);
  if (allowed == 0) return;
  if (quota.applications == 0) {
    report(quota.applications_at,
           absl::StrCat("\"maxapplications\" must be set, to at most ", allowed,
                        ", because ", parent.owner, " sets it"));
  } else if (quota.applications > allowed) {
    report(quota.applications_at,
           absl::StrCat("maxapplications ", *quota.applications,
                        " exceeds the ", allowed, " of ", parent.owner));
  }
}

std::string FormatSum(const Amount& sum) {
  if (sum.value > std::numeric_limits<int64_t>::max()) return "over 64 bits";
  return FormatQuantity(sum.field.key->text, static_cast<int64_t>(sum.value));
}

}  // namespace

Record ReadResources(const Record& owner, Diagnostics& diagnostics) {
  return Record(owner["resources"], "\"resources\"", {"guaranteed", "max"},
                diagnostics);
}

Quota ReadQuota(const Record& record, Offset at, std::string owner,
                AmountReader& amounts, Diagnostics& diagnostics) {
  const Record resources = ReadResources(record, diagnostics);
  const Field count = record["maxapplications"];
  Quota quota = {
      .owner = std::move(owner),
      .guaranteed = amounts.Read(resources["guaranteed"]),
      .max = amounts.Read(resources["max"]),
      .applications = count.present() ? ReadCount(count, diagnostics) : 0,
      .applications_at = count.present() ? count.at() : at,
  };
  quota.has_amounts = !quota.guaranteed.empty() || !quota.max.empty();
  if (AllZero(quota.guaranteed)) quota.guaranteed.clear();
  if (!quota.max.empty() && AllZero(quota.max)) {
    diagnostics.Warn(resources["max"].key->at, quota.owner,
                     ": every amount in \"max\" is 0, so it is ignored and "
                     "limits nothing; to ban a type, list another above 0");
    quota.max.clear();
  }
  return quota;
}

void CheckQuota(const Quota& quota, const Quota& parent, const Amounts& ceiling,
                Diagnostics& diagnostics) {
  FindQuotaFaults(quota, parent, ceiling,
                  [&](Offset at, const std::string& cause) {
                    diagnostics.Error(at, quota.owner, ": ", cause);
                  });
}

void CheckGuarantees(const Amounts& sum, const Quota& parent,
                     const Amounts& ceiling, Diagnostics& diagnostics) {
  const auto check = [&](const Amounts& bounds, absl::string_view which) {
    ForEachExcess(sum, bounds, [&](const Amount& total, const Amount& bound) {
      diagnostics.Error(bound.field.at(), parent.owner,
                        ": the guarantees of its children add up to ",
                        FormatSum(total), ", more than ", which, " ",
                        bound.ToString());
    });
  };
  check(parent.guaranteed, "its guaranteed");
  check(ceiling, "the max");
}

void CheckTemplate(const Quota& quota, const Quota& parent,
                   const Amounts& ceiling, Diagnostics& diagnostics) {
  const auto warn = [&](Offset at, const std::string& cause) {
    diagnostics.Warn(at, quota.owner, ": ", cause);
  };
  FindQuotaFaults(quota, parent, ceiling, warn);
  ForEachExcess(quota.guaranteed, Least(parent.guaranteed, ceiling),
                [&](const Amount& amount, const Amount& bound) {
                  warn(
                      amount.field.at(),
                      absl::StrCat("guaranteed ", amount.ToString(),
                                   " exceeds ", bound.ToString(), ", all that ",
                                   parent.owner, " can guarantee"));
                });
}

void CheckLimitsFit(const std::vector<Limit>& limits, const Quota& quota,
                    Diagnostics& diagnostics) {
  const int64_t allowed = quota.applications.value_or(0);
  for (const Limit& limit : limits) {
    ForEachExcess(limit.resources, quota.max,
                  [&](const Amount& amount, const Amount& bound) {
                    diagnostics.Error(amount.field.at(), quota.owner,
                                      ": a limit of ", amount.ToString(),
                                      " exceeds the queue's max of ",
                                      bound.ToString());
                  });
    if (allowed > 0 && limit.applications > allowed) {
      diagnostics.Error(limit.applications_at, quota.owner,
                        ": a limit of maxapplications ", *limit.applications,
                        " exceeds the queue's ", allowed);
    }
  }
}

}  // namespace berth::config
