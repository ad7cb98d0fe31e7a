#include "cli/inspect/node_tables.h"

#include <algorithm>
#include <boost/json/object.hpp>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/inspect/human.h"
#include "core/text.h"

namespace berth {
namespace {

// A brief listing has the count, and a whole object the list.
int64_t AllocationCount(JsonView node) {
  return node["allocations"].present() ? std::ssize(node["allocations"].List())
                                       : node["allocationCount"].Number();
}

// `.` for a free device, `#` for a full one, and else the tenths in use.
char DeviceMark(int64_t available, int64_t each) {
  if (available >= each) return '.';
  if (available <= 0) return '#';
  const double used =
      1 - static_cast<double>(available) / static_cast<double>(each);
  return static_cast<char>('0' + std::clamp(std::lround(10 * used), 1L, 9L));
}

// `nvidia.com/gpu=[##6.]`.
std::string DevicesOf(JsonView node) {
  return absl::StrJoin(
      node["devices"].List(), ",", [](std::string* out, JsonView bank) {
        absl::StrAppend(out, bank["type"].Text(), "=[");
        for (const JsonView available : bank["available"].List())
          *out += DeviceMark(available.Number(), bank["each"].Number());
        *out += ']';
      });
}

// The values of its levels: all of them, or else those down to `level`, which
// are none if it lacks that.
std::vector<std::string> PathOf(JsonView node, const std::string& level = "") {
  std::vector<std::string> path;
  for (const JsonView part : node["domain"].List()) {
    path.push_back(part["value"].Text());
    if (part["level"].Text() == level) return path;
  }
  if (!level.empty()) path.clear();
  return path;
}

void AddColumnIfAny(const char* heading, const std::vector<JsonView>& nodes,
                    std::string (*cell)(JsonView), Rows& rows) {
  if (std::ranges::all_of(nodes, &std::string::empty, cell)) return;
  rows[0].emplace_back(heading);
  for (size_t i = 0; i < nodes.size(); ++i)
    rows[i + 1].push_back(OrDash(cell(nodes[i])));
}

// Unsigned sums cannot overflow, whatever a server answers.
boost::json::value SumOf(const std::vector<JsonView>& nodes,
                         const char* field) {
  std::map<std::string, uint64_t> sums;
  for (const JsonView node : nodes) {
    for (const auto& [type, amount] : node[field].Members())
      sums[type] += static_cast<uint64_t>(amount.Number());
  }
  boost::json::object sum;
  for (const auto& [type, amount] : sums)
    sum[type] = static_cast<int64_t>(amount);
  return sum;
}

// `nvidia.com/gpu=3/16`.
std::string FreeDevicesOf(const std::vector<JsonView>& nodes) {
  std::map<std::string, std::pair<int64_t, int64_t>> counts;
  for (const JsonView node : nodes) {
    for (const JsonView bank : node["devices"].List()) {
      auto& [free, all] = counts[bank["type"].Text()];
      for (const JsonView available : bank["available"].List()) {
        free += available.Number() >= bank["each"].Number() ? 1 : 0;
        ++all;
      }
    }
  }
  return absl::StrJoin(counts, ",",
                       absl::PairFormatter(absl::AlphaNumFormatter(), "=",
                                           absl::PairFormatter("/")));
}

std::vector<std::string> DomainRow(const std::string& name,
                                   const std::vector<JsonView>& nodes) {
  int64_t allocations = 0;
  int64_t ready = 0;
  for (const JsonView node : nodes) {
    allocations += AllocationCount(node);
    ready += node["schedulable"].Flag() ? 1 : 0;
  }
  const boost::json::value used = SumOf(nodes, "allocated");
  const boost::json::value capacity = SumOf(nodes, "capacity");
  const boost::json::value foreign = SumOf(nodes, "occupied");
  return {name,
          absl::StrCat(ready, "/", nodes.size()),
          absl::StrCat(allocations),
          UsedOf(JsonView(used), JsonView(capacity)),
          HumanResource(JsonView(foreign)),
          OrDash(FreeDevicesOf(nodes))};
}

absl::Status NoSuchLevel(const std::vector<JsonView>& nodes,
                         const std::string& level) {
  std::set<std::string> levels;
  for (const JsonView node : nodes) {
    for (const JsonView part : node["domain"].List())
      levels.insert(part["level"].Text());
  }
  return absl::NotFoundError(absl::StrCat(
      "no node is in a domain of the level ", Quoted(level), "; ",
      levels.empty()
          ? "the root queue's property berth.io/topology names the levels"
          : "they have " + Printable(absl::StrJoin(levels, ", "))));
}

}  // namespace

Rows NodeRows(const std::vector<JsonView>& nodes) {
  Rows rows = {{"NODE", "STATE", "ALLOCATIONS", "USED/CAPACITY", "FOREIGN"}};
  for (const JsonView node : nodes) {
    rows.push_back({node["nodeID"].Text(),
                    absl::StrCat(node["schedulable"].Flag() ? "Ready"
                                 : node["cordon"].present() ? "Cordoned"
                                                            : "Draining",
                                 node["isReserved"].Flag() ? ",reserved" : ""),
                    absl::StrCat(AllocationCount(node)),
                    UsedOf(node["allocated"], node["capacity"]),
                    HumanResource(node["occupied"])});
  }
  AddColumnIfAny("DEVICES", nodes, DevicesOf, rows);
  AddColumnIfAny(
      "DOMAIN", nodes,
      [](JsonView node) { return absl::StrJoin(PathOf(node), "/"); }, rows);
  return rows;
}

absl::StatusOr<Rows> DomainRows(const std::vector<JsonView>& nodes,
                                const std::string& level) {
  std::map<std::vector<std::string>, std::vector<JsonView>> domains;
  for (const JsonView node : nodes)
    domains[PathOf(node, level)].push_back(node);
  const auto outside = domains.extract(std::vector<std::string>());
  if (domains.empty() && !outside.empty()) return NoSuchLevel(nodes, level);
  Rows rows = {{"DOMAIN", "READY", "ALLOCATIONS", "USED/CAPACITY", "FOREIGN",
                "FREE DEVICES"}};
  for (const auto& [path, members] : domains)
    rows.push_back(DomainRow(absl::StrJoin(path, "/"), members));
  if (!outside.empty()) rows.push_back(DomainRow("(none)", outside.mapped()));
  return rows;
}

}  // namespace berth
