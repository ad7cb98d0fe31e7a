#include "admin/monitoring/event_search.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "admin/monitoring/event_json.h"
#include "admin/monitoring/event_stream.h"
#include "scheduler/views/event_wording.h"

namespace berth {
namespace {

bool IsFound(const EventRecord& event, const EventSearch& search,
             const std::vector<std::string>& words) {
  const auto& names = event.names;
  const std::string& application = search.application;
  if ((!search.partition.empty() && *event.partition != search.partition) ||
      (!application.empty() && names.object != application &&
       names.reference != application))
    return false;
  const EventWording wording = WordingOf(event);
  const bool is_its_own = wording.type == EventWording::Type::kApp
                              ? names.object == application
                              : wording.type == EventWording::Type::kRequest &&
                                    names.reference == application;
  if ((search.type != 0 && search.type != static_cast<int64_t>(wording.type)) ||
      (!application.empty() && !is_its_own))
    return false;
  const std::string text = absl::AsciiStrToLower(
      absl::StrCat(names.object, " ", names.reference, " ", wording.message));
  return std::ranges::all_of(words, [&](const std::string& word) {
    return absl::StrContains(text, word);
  });
}

}  // namespace

JsonList SearchEvents(ClusterAdmin& cluster, const EventSearch& search) {
  const std::vector<std::string> words = absl::StrSplit(
      absl::AsciiStrToLower(search.words), ' ', absl::SkipWhitespace());
  JsonList found;
  int64_t left = search.most;
  for (int64_t end = search.end, lowest = search.start;
       left > 0 && end > lowest;) {
    const int64_t start = std::max(end - kEventsPerVisit, lowest);
    const EventPage page = cluster.ReadEvents(start, end - start);
    // The ring may have moved on since the last visit.
    lowest = std::max(lowest, page.lowest);
    if (start < lowest) continue;
    for (; left > 0 && end > start; --end) {
      const EventRecord& event =
          page.records.at(static_cast<size_t>(end - 1 - start));
      if (!IsFound(event, search, words)) continue;
      JsonObject json = EventJson(event);
      json.Always("id", end - 1);
      json.Always("partition", *event.partition);
      found.Add(json);
      --left;
    }
  }
  return found;
}

}  // namespace berth
