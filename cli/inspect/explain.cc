#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "admin/http/target.h"
#include "admin/json/json.h"
#include "cli/inspect/human.h"
#include "cli/inspect/inspect.h"
#include "cli/output.h"
#include "core/text.h"

namespace berth {

namespace {

std::string WhenText(JsonView wait) {
  if (!wait["ahead"].present()) return "";
  const std::string start = HumanStart(wait);
  return absl::StrCat(
      "  when: ", wait["ahead"].Number(), " ahead in its queue; ",
      start.empty() ? "no start can be worked out" : "expected to start in ",
      start, "\n");
}

std::string WaitText(JsonView wait) {
  std::string text = "\n";
  if (const int64_t count = wait["count"].Number(); count > 0) {
    const std::vector<JsonView> keys = wait["allocationKeys"].List();
    text += Bold(Printable(absl::StrFormat(
                "%s of %s, for %s (%s%s)", Counted(count, "ask"),
                HumanResource(wait["resource"]), HumanAge(wait["since"]),
                keys.empty() ? "" : keys.front().Text(),
                keys.size() > 1 ? ", ..." : ""))) +
            "\n";
  }
  return absl::StrCat(text, "  ", Notable(Printable(wait["code"].Text())), ": ",
                      Printable(wait["message"].Text()), "\n", WhenText(wait),
                      "  way out: ", Printable(wait["remedy"].Text()), "\n");
}

std::string ExplanationText(JsonView answer) {
  const std::vector<JsonView> waits = answer["waits"].List();
  std::string text = Printable(absl::StrCat(
                         answer["applicationID"].Text(), " is ",
                         answer["applicationState"].Text(),
                         answer["queueName"].present() ? " in " : "",
                         answer["queueName"].Text(),
                         waits.empty() ? ", and has nothing that waits" : "")) +
                     "\n";
  for (const JsonView control : answer["controls"].List())
    absl::StrAppend(&text, "  ", Printable(control.Text()), "\n");
  for (const JsonView wait : waits) text += WaitText(wait);
  if (const int64_t more = answer["moreWaits"].Number(); more > 0) {
    absl::StrAppend(&text, "\nNot shown: ", Counted(more, "more group"),
                    " of asks. Name a key to see one.\n");
  }
  return text;
}

}  // namespace

absl::Status ExplainWaits(const InspectOptions& options) {
  Query query;
  if (!options.partition.empty()) query["partition"] = options.partition;
  if (!options.key.empty()) query["key"] = options.key;
  const absl::StatusOr<boost::json::value> answer = options.client().Fetch(
      absl::StrCat("/berth/v1/explain/", PercentEncode(options.name),
                   FormatQuery(query)));
  if (!answer.ok()) return answer.status();
  return PrintResult(options.json() ? JsonText(*answer) + "\n"
                                    : ExplanationText(JsonView(*answer)));
}

}  // namespace berth
