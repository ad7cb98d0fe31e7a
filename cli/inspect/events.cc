#include <algorithm>
#include <array>
#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "admin/json/json.h"
#include "cli/inspect/human.h"
#include "cli/inspect/inspect.h"
#include "cli/output.h"
#include "core/text.h"

namespace berth {

namespace {

template <size_t N>
const char* WordFor(const std::array<const char*, N>& words, JsonView number) {
  const auto index = static_cast<size_t>(number.Number());
  return index < N ? words[index] : "?";
}

// What an eventChangeDetail is about; empty where the object says it all.
const char* DetailWords(int64_t detail) {
  static const auto& words = *new absl::flat_hash_map<int64_t, const char*>{
      {100, "ask (cancelled)"},
      {102, "ask (timed out)"},
      {200, "allocation"},
      {201, "ask"},
      {202, "Rejected"},
      {204, "Accepted"},
      {206, "Running"},
      {207, "Completing"},
      {208, "Completed"},
      {209, "Failing"},
      {210, "Failed"},
      {211, "Resuming"},
      {212, "Expired"},
      {213, "held by its queue"},
      {214, "free in its queue"},
      {215, "held by a limit"},
      {216, "free of the limit"},
      {302, "schedulable"},
      {303, "allocation"},
      {304, "capacity"},
      {305, "occupied"},
      {306, "reservation"},
      {401, "dynamic"},
      {402, "type"},
      {403, "maximum"},
      {404, "guarantee"},
      {405, "application"},
      {407, "quota preemption"},
      {500, "allocation (released)"},
      {501, "allocation (preempted)"},
      {502, "allocation (timed out)"},
      {503, "allocation (replaced)"},
      {504, "allocation (node removed)"},
      {600, "user limit"},
      {601, "group limit"},
      {602, "group link"},
      {603, "user usage"},
      {604, "group usage"}};
  const auto found = words.find(detail);
  return found == words.end() ? "" : found->second;
}

// Fixed widths, since the lines to come are unknown.
std::string EventLine(JsonView event) {
  std::string what =
      WordFor(std::array{"", "set", "add", "remove"}, event["eventChangeType"]);
  const auto add = [&](const std::string& part) {
    if (!part.empty()) absl::StrAppend(&what, what.empty() ? "" : " ", part);
  };
  add(DetailWords(event["eventChangeDetail"].Number()));
  add(event["referenceID"].Text());
  std::string amounts;
  for (const auto& [type, amount] : event["resource"]["resources"].Members()) {
    absl::StrAppend(&amounts, amounts.empty() ? "" : ",", type, "=",
                    HumanAmount(type, amount["value"].Number()));
  }
  add(amounts);
  add(event["message"].Text());
  return Printable(absl::StrFormat(
      "%s  %-5s  %-24s  %s",
      absl::FormatTime("%H:%M:%E3S",
                       absl::FromUnixNanos(event["timestampNano"].Number()),
                       absl::LocalTimeZone()),
      WordFor(std::array{"?", "ask", "app", "node", "queue", "user"},
              event["type"]),
      event["objectID"].Text(), what));
}

// Reads the server's events by their ids. Unlike a stream, which drops a reader
// that falls behind, this loses events only when the server's buffer does.
class EventReader {
 public:
  explicit EventReader(const InspectOptions& options) : options_(options) {}

  // Prints the next page, if any. Returns whether there may be more already.
  absl::StatusOr<bool> PrintPage() {
    const absl::StatusOr<boost::json::value> body = options_.client().Fetch(
        absl::StrCat("/ws/v1/events/batch?start=", next_,
                     instance_.empty() ? "&count=1" : ""));
    if (!body.ok()) return body.status();
    const JsonView page(*body);
    const int64_t lowest = page["LowestID"].Number();
    const int64_t highest = page["HighestID"].Number();
    if (page["InstanceUUID"].Text().empty())
      return absl::UnknownError("the server's answer is not a page of events");
    if (page["InstanceUUID"].Text() != instance_) {
      if (!instance_.empty()) PrintNote("the server has restarted");
      const bool has_any = highest > 0 || !page["EventRecords"].List().empty();
      next_ = instance_.empty() && has_any
                  ? std::max(lowest, highest + 1 - options_.count)
                  : lowest;
      end_ = options_.repeat ? INT64_MAX : highest + 1;
      instance_ = page["InstanceUUID"].Text();
      return true;
    }
    if (next_ < lowest) {
      PrintNote(absl::StrCat(Counted(lowest - next_, "event"),
                             " left the server's buffer unread"));
      next_ = lowest;
      return next_ < end_;
    }

    std::string text;
    const boost::json::value* records =
        body->get_object().if_contains("EventRecords");
    if (records == nullptr || !records->is_array()) return false;
    for (const boost::json::value& event : records->get_array()) {
      if (next_ >= end_) break;
      absl::StrAppend(
          &text, options_.json() ? JsonText(event) : EventLine(JsonView(event)),
          "\n");
      ++next_;
    }
    if (absl::Status fault = PrintResult(text); !fault.ok()) return fault;
    return !text.empty() && next_ <= highest && next_ < end_;
  }

 private:
  const InspectOptions& options_;
  std::string instance_;
  int64_t next_ = 0;
  int64_t end_ = 0;
};

}  // namespace

absl::Status ListEvents(const InspectOptions& options) {
  for (EventReader reader(options);;) {
    const absl::StatusOr<bool> more = reader.PrintPage();
    if (!more.ok()) return more.status();
    if (*more) continue;
    if (!options.repeat) return absl::OkStatus();
    absl::SleepFor(absl::Milliseconds(250));
  }
}

}  // namespace berth
