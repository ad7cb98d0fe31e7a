#include <algorithm>
#include <boost/json/array.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "admin/http/target.h"
#include "admin/json/json.h"
#include "cli/inspect/human.h"
#include "cli/inspect/inspect.h"
#include "cli/inspect/node_tables.h"
#include "cli/inspect/tables.h"
#include "cli/output.h"
#include "core/text.h"

namespace berth {

namespace {

// A kind of object, with its routes: below a partition, unless they start with
// a slash.
struct ObjectKind {
  const char* name;
  const char* all;
  const char* one;
  // What a table can do without, which makes a long list much shorter.
  const char* brief;
  Rows (*rows)(const std::vector<JsonView>&);
};

constexpr ObjectKind kObjectKinds[] = {
    {"partitions", "", "", "", PartitionRows},
    {"queues", "queues", "queue/", "", QueueRows},
    {"nodes", "nodes", "node/", "?brief", NodeRows},
    {"apps", "applications/active", "application/", "?brief", ApplicationRows},
    {"users", "usage/users", "usage/user/", "", ConsumerRows},
    {"groups", "usage/groups", "usage/group/", "", ConsumerRows},
    {"controls", "/berth/v1/controls", "", "", ControlRows},
    {"pools", "/berth/v1/pools", "/berth/v1/pools/", "", PoolRows},
    {"jobs", "/berth/v1/jobs", "/berth/v1/jobs/", "", JobRows},
    {"usage", "/berth/v1/usage/queues", "/berth/v1/usage/queues?pool=", "",
     UsageHistoryRows}};

std::string QualifiedName(JsonView partition) {
  return absl::StrCat("[", partition["clusterId"].Text(), "]",
                      partition["name"].Text());
}

absl::StatusOr<boost::json::value> FetchPartitions(
    const InspectOptions& options) {
  absl::StatusOr<boost::json::value> all =
      options.client().Fetch("/ws/v1/partitions");
  if (!all.ok() || options.name.empty() || !all->is_array()) return all;
  for (const boost::json::value& one : all->get_array()) {
    const JsonView view(one);
    if (options.name == view["name"].Text() ||
        options.name == QualifiedName(view))
      return one;
  }
  return absl::NotFoundError(
      absl::StrCat("there is no partition ", Quoted(options.name)));
}

absl::StatusOr<std::string> ChoosePartition(const InspectOptions& options) {
  if (!options.partition.empty()) return options.partition;
  const absl::StatusOr<boost::json::value> all =
      options.client().Fetch("/ws/v1/partitions");
  if (!all.ok()) return all.status();
  const std::vector<JsonView> partitions = JsonView(*all).List();
  if (partitions.empty())
    return absl::NotFoundError(
        "there is no partition yet: no shim has registered");
  std::string first = QualifiedName(partitions.front());
  if (partitions.size() > 1 && !options.repeat) {
    PrintNote(absl::StrCat("showing ", first, ", one of ", partitions.size(),
                           " partitions; --partition names another"));
  }
  return first;
}

absl::StatusOr<boost::json::value> FetchObjects(const InspectOptions& options,
                                                const ObjectKind& kind) {
  if (options.kind == "partitions") return FetchPartitions(options);
  if (kind.all[0] == '/') {
    return options.client().Fetch(options.name.empty()
                                      ? kind.all
                                      : kind.one + PercentEncode(options.name));
  }
  const absl::StatusOr<std::string> partition = ChoosePartition(options);
  if (!partition.ok()) return partition.status();
  std::string path =
      options.name.empty()
          ? absl::StrCat(kind.all, options.json() ? "" : kind.brief)
          : absl::StrCat(kind.one, PercentEncode(options.name),
                         options.kind == "queues" ? "?subtree" : "");
  if (options.kind == "apps")
    path += absl::StrContains(path, '?') ? "&forecast" : "?forecast";
  return options.client().Fetch(
      absl::StrCat("/ws/v1/partition/", PercentEncode(*partition), "/", path));
}

absl::StatusOr<std::string> Render(const InspectOptions& options,
                                   const ObjectKind& kind,
                                   const boost::json::value& body) {
  if (options.json()) return JsonText(body) + "\n";
  const JsonView view(body);
  const std::vector<JsonView> objects =
      body.is_array() ? view.List() : std::vector{view};
  absl::StatusOr<Rows> rows = options.level.empty()
                                  ? kind.rows(objects)
                                  : DomainRows(objects, options.level);
  if (!rows.ok()) return rows.status();
  std::string text = WithBoldHeadings(*std::move(rows));
  if (const auto tokens = view["tokens"].List(); !tokens.empty()) {
    absl::StrAppend(&text, "\n", WithBoldHeadings(TokenRows(tokens)));
  }
  return text;
}

// Time that passes is no change.
boost::json::value WithoutCountdowns(boost::json::value body) {
  const auto strip = [](boost::json::value& entry) {
    if (entry.is_object()) entry.get_object().erase("expectedStartSeconds");
  };
  strip(body);
  if (body.is_array()) std::ranges::for_each(body.get_array(), strip);
  return body;
}

}  // namespace

absl::Status GetObjects(const InspectOptions& options) {
  const ObjectKind& kind =
      *std::ranges::find(kObjectKinds, options.kind, &ObjectKind::name);
  if (!options.level.empty() && (options.kind != "nodes" || options.json()))
    return absl::InvalidArgumentError(
        "--group-by is for the table of nodes; in JSON each node has its "
        "domain");
  if (options.kind == "controls" &&
      !(options.name.empty() && options.partition.empty()))
    return absl::InvalidArgumentError(
        "controls are listed all together, with no name or --partition");
  if (!options.partition.empty() && kind.all[0] == '/')
    PrintNote(absl::StrCat("--partition is ignored: ", kind.name,
                           " are not kept by partition"));
  const bool redraws = options.repeat && !options.json() && IsFancyTerminal();
  std::optional<boost::json::value> shown;
  for (;; absl::SleepFor(absl::Seconds(1))) {
    absl::StatusOr<boost::json::value> body = FetchObjects(options, kind);
    if (!body.ok()) return body.status();
    // A terminal is redrawn anyway, so that its ages go on.
    if (!redraws && shown == WithoutCountdowns(*body)) continue;
    const char* before = redraws                                ? "\x1b[H\x1b[J"
                         : shown.has_value() && !options.json() ? "\n"
                                                                : "";
    const absl::StatusOr<std::string> text = Render(options, kind, *body);
    absl::Status fault =
        text.ok() ? PrintResult(before + *text) : text.status();
    if (!fault.ok() || !options.repeat) return fault;
    shown = WithoutCountdowns(*std::move(body));
  }
}

}  // namespace berth
