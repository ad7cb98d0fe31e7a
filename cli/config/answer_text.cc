#include "cli/config/answer_text.h"

#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "cli/output.h"
#include "core/quantity.h"
#include "core/text.h"

namespace berth {
namespace {

// Starts the lines that DescribeShown() adds.
constexpr absl::string_view kComment = "# berth: ";

std::string TimeText(const JsonView& nanos) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC",
                          absl::FromUnixNanos(nanos.Number()),
                          absl::UTCTimeZone());
}

std::string RestoredText(const JsonView& restores) {
  return restores.Number() == 0 ? "the shims' own queues"
                                : absl::StrCat("revision ", restores.Number());
}

std::string ChangeText(const JsonView& change) {
  const std::string queue = change["queue"].Text();
  std::string text =
      absl::StrFormat("  %-9s %s\n", Printable(change["kind"].Text()),
                      queue.empty() ? "the partition" : Printable(queue));
  for (const JsonView& detail : change["details"].List()) {
    absl::StrAppendFormat(&text, "%14s%s\n", "", Printable(detail.Text()));
  }
  return text;
}

std::string ExcessText(const JsonView& excess) {
  std::string who = excess["queue"].Text();
  for (const char* kind : {"user", "group"}) {
    if (excess[kind].present()) {
      who = absl::StrCat(kind, " ", excess[kind].Text(), " in ", who);
    }
  }
  const JsonView type = excess["resource"];
  const auto amount = [&](const char* name) {
    const int64_t number = excess[name].Number();
    return type.present() ? FormatQuantity(type.Text(), number)
                          : absl::StrCat(number);
  };
  return absl::StrFormat(
      "  %-9s %s: %s %s, limit %s, over by %s\n", "over", Printable(who),
      type.present() ? Printable(type.Text()) : "running applications",
      amount("used"), amount("limit"), amount("over"));
}

// Changes, then excesses, under a heading for each partition.
std::string EffectsText(const JsonView& outcome) {
  absl::btree_map<std::pair<std::string, std::string>, std::string> sections;
  const auto section = [&](const JsonView& entry) -> std::string& {
    return sections[{entry["rm"].Text(), entry["partition"].Text()}];
  };
  for (const JsonView& change : outcome["changes"].List()) {
    section(change) += ChangeText(change);
  }
  for (const JsonView& excess : outcome["excesses"].List()) {
    section(excess) += ExcessText(excess);
  }
  std::string text;
  for (const auto& [key, lines] : sections) {
    absl::StrAppend(&text, "Partition ", Printable(key.second),
                    key.first.empty() ? "" : " of RM ", Printable(key.first),
                    ":\n", lines);
  }
  if (outcome["changes"].List().empty()) text += "No queue changes.\n";
  if (!outcome["excesses"].List().empty()) {
    text +=
        "What is over a limit keeps running; nothing new starts there "
        "until it fits.\n";
  }
  return text;
}

std::string VerdictText(const JsonView& outcome) {
  if (outcome["unchanged"].Flag())
    return "These queues are in force already.\n";
  const std::string rm = outcome["rm"].Text();
  const std::string scope = rm.empty() ? "" : " for RM " + Printable(rm);
  const int64_t revision = outcome["revision"].Number();
  const JsonView restores = outcome["restores"];
  if (!restores.present()) {
    if (outcome["dryRun"].Flag()) return "";
    return absl::StrCat("Applied", scope, " as revision ", revision, ".\n");
  }
  if (outcome["dryRun"].Flag()) {
    return absl::StrCat("Would roll back to ", RestoredText(restores), scope,
                        ".\n");
  }
  return absl::StrCat("Rolled back to ", RestoredText(restores), scope,
                      ", recorded as revision ", revision, ".\n");
}

std::string OwnerText(const JsonView& standing) {
  const JsonView revision = standing["revision"];
  if (!revision.present()) {
    return absl::StrCat("the queues that the shim of RM ",
                        Quoted(standing["rm"].Text()), " sent");
  }
  return absl::StrFormat(
      "an administrator's revision %d (%s %s, %s)", revision["number"].Number(),
      Printable(revision["source"].Text()), Quoted(revision["file"].Text()),
      TimeText(revision["time"]));
}

}  // namespace

std::string DescribeOutcome(const JsonView& outcome) {
  if (outcome["unchanged"].Flag() && outcome["excesses"].List().empty()) {
    return VerdictText(outcome);
  }
  std::string text;
  if (outcome["registered"].List().empty()) {
    const std::string rm = outcome["rm"].Text();
    absl::StrAppend(
        &text,
        rm.empty() ? "No RM is" : absl::StrCat("RM ", Printable(rm), " is not"),
        " registered, so this compares only the queues stored for it.\n");
  }
  return text + EffectsText(outcome) + VerdictText(outcome);
}

std::string DescribeShown(const JsonView& shown) {
  std::string text = absl::StrCat(kComment, "shown: ", OwnerText(shown), "\n");
  for (const JsonView& standing : shown["inForce"].List()) {
    const std::string rm = standing["rm"].Text();
    const JsonView revision = standing["revision"];
    absl::StrAppend(
        &text, kComment, "in force ",
        rm.empty() ? "by default" : "for RM " + Quoted(rm),
        rm.empty() || standing["registered"].Flag() ? "" : " (not registered)",
        ": ",
        revision.present()
            ? absl::StrCat("revision ", revision["number"].Number())
            : "the shim's own",
        "\n");
  }
  // A text that was shown and applied again has such lines already, now stale.
  const std::string file = shown["text"].Text();
  absl::string_view rest = file;
  while (absl::StartsWith(rest, kComment) && absl::StrContains(rest, '\n')) {
    rest.remove_prefix(rest.find('\n') + 1);
  }
  return absl::StrCat(text, rest);
}

std::string DescribeHistory(const JsonView& revisions) {
  std::vector<std::vector<std::string>> rows = {
      {"REVISION", "TIME", "SOURCE", "RM", "IN FORCE", "CHECKSUM", "CONTENT"}};
  for (const JsonView& revision : revisions.List()) {
    const JsonView restores = revision["restores"];
    rows.push_back({absl::StrCat(revision["number"].Number()),
                    TimeText(revision["time"]), revision["source"].Text(),
                    revision["rm"].present() ? revision["rm"].Text() : "(all)",
                    revision["inForce"].Flag() ? "yes" : "",
                    revision["checksum"].Text().substr(0, 12),
                    restores.present() ? "back to " + RestoredText(restores)
                                       : revision["file"].Text()});
  }
  if (rows.size() == 1) return "No revisions: each shim has its own queues.\n";
  return FormatColumns(std::move(rows));
}

}  // namespace berth
