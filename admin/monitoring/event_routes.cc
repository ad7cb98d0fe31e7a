#include "admin/monitoring/event_routes.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "admin/http/responses.h"
#include "admin/http/router.h"
#include "admin/monitoring/event_json.h"
#include "admin/monitoring/event_search.h"
#include "admin/monitoring/event_stream.h"
#include "core/text.h"

namespace berth {
namespace {

// Version 4.
std::string RandomUuid() {
  std::random_device random;
  const auto bits = [&](uint32_t mask) { return random() & mask; };
  return absl::StrFormat("%08x-%04x-4%03x-%04x-%04x%08x", bits(0xffffffff),
                         bits(0xffff), bits(0xfff), bits(0x3fff) | 0x8000U,
                         bits(0xffff), bits(0xffffffff));
}

absl::StatusOr<int64_t> EventParameter(const Call& call, absl::string_view name,
                                       int64_t least, int64_t otherwise) {
  const std::optional<std::string> text = call.Parameter(name);
  if (!text.has_value() || text->empty()) return otherwise;
  if (uint64_t value = 0;
      absl::SimpleAtoi(*text, &value) && std::cmp_greater_equal(value, least)) {
    return static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX));
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("%s must be a whole number of %d or more, not %s", name,
                      least, Quoted(*text)));
}

absl::Status TrackingIsOff() {
  return absl::InternalError(
      "event tracking is off, since event.trackingEnabled is false in a "
      "resource manager's extraConfig");
}

absl::StatusOr<HttpResponse> ReadBatch(ClusterAdmin& cluster,
                                       const std::string& instance,
                                       const Call& call) {
  const absl::StatusOr<int64_t> start = EventParameter(call, "start", 0, 0);
  if (!start.ok()) return start.status();
  const absl::StatusOr<int64_t> count =
      EventParameter(call, "count", 1, INT64_MAX);
  if (!count.ok()) return count.status();

  EventPage page =
      cluster.ReadEvents(*start, std::min(*count, kEventsPerVisit));
  if (!page.settings.tracking) return TrackingIsOff();
  // The bounds are those of the first visit. If the ring overtakes the later
  // ones, the batch ends there.
  const int64_t lowest = page.lowest;
  const int64_t highest = std::max(page.next - 1, lowest);
  const int64_t wanted =
      std::min({*count, page.settings.batch_size, page.next - *start});
  JsonList records;
  int64_t taken = 0;
  while (!page.records.empty()) {
    for (const EventRecord& event : page.records) {
      if (taken == wanted) break;
      records.Add(EventJson(event));
      ++taken;
    }
    if (taken == wanted) break;
    page = cluster.ReadEvents(*start + taken,
                              std::min(wanted - taken, kEventsPerVisit));
  }

  return JsonTextResponse(
      absl::StrCat(R"({"InstanceUUID":")", instance, R"(","LowestID":)", lowest,
                   R"(,"HighestID":)", highest, R"(,"EventRecords":)",
                   taken == 0 ? "null" : std::move(records).Text(), "}"));
}

absl::StatusOr<HttpResponse> Search(ClusterAdmin& cluster,
                                    const std::string& instance,
                                    const Call& call) {
  const absl::StatusOr<int64_t> start = EventParameter(call, "start", 0, 0);
  const absl::StatusOr<int64_t> count = EventParameter(call, "count", 1, 1000);
  const absl::StatusOr<int64_t> type = EventParameter(call, "type", 1, 0);
  for (const auto* number : {&start, &count, &type}) {
    if (!number->ok()) return number->status();
  }
  const EventPage ring = cluster.ReadEvents(0, 0);
  if (!ring.settings.tracking) return TrackingIsOff();
  JsonList found = SearchEvents(
      cluster, {.start = std::max(*start, ring.lowest),
                .end = ring.next,
                .most = std::min(*count, ring.settings.batch_size),
                .type = *type,
                .partition = call.Parameter("partition").value_or(""),
                .application = call.Parameter("application").value_or(""),
                .words = call.Parameter("q").value_or("")});
  return JsonTextResponse(
      absl::StrCat(R"({"instance":")", instance, R"(","next":)", ring.next,
                   R"(,"events":)", std::move(found).Text(), "}"));
}

absl::StatusOr<HttpResponse> OpenStream(ClusterAdmin& cluster,
                                        EventStreams& streams,
                                        const Call& call) {
  const absl::StatusOr<int64_t> count = EventParameter(call, "count", 0, 0);
  if (!count.ok()) return count.status();
  const EventPage ring = cluster.ReadEvents(0, 0);
  if (!ring.settings.tracking) return TrackingIsOff();
  auto stream = streams.Open(call.request.peer, ring, *count);
  if (!stream.ok()) return stream.status();
  return HttpResponse{.headers = {{"Content-Type", kJsonMediaType}},
                      .stream = *std::move(stream)};
}

}  // namespace

void AddEventRoutes(Router& router, ClusterAdmin& cluster) {
  const std::string instance = RandomUuid();
  router.Add({.path = "/ws/v1/events/batch",
              .handler = [&cluster, instance](const Call& call) {
                return ReadBatch(cluster, instance, call);
              }});
  router.Add({.path = "/berth/v1/events",
              .handler = [&cluster, instance](const Call& call) {
                return Search(cluster, instance, call);
              }});
  const auto streams = std::make_shared<EventStreams>(cluster, instance);
  router.Add({.path = "/ws/v1/events/stream",
              .handler = [&cluster, streams](const Call& call) {
                return OpenStream(cluster, *streams, call);
              }});
}

}  // namespace berth
