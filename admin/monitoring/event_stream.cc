#include "admin/monitoring/event_stream.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "absl/strings/str_cat.h"
#include "admin/monitoring/event_json.h"

namespace berth {

class EventStreams::Reader final : public HttpStream {
 public:
  Reader(std::shared_ptr<EventStreams> streams, std::string host, int64_t start,
         int64_t first_live)
      : streams_(std::move(streams)),
        host_(std::move(host)),
        next_(start),
        first_live_(first_live) {}
  ~Reader() override { streams_->Close(host_); }

  void Start(std::function<void()> wake) override {
    wake_ = std::make_shared<const std::function<void()>>(std::move(wake));
  }

  std::optional<std::string> Next() override {
    if (!std::exchange(greeted_, true)) {
      JsonObject greeting;
      greeting.Always("InstanceUUID", streams_->instance_);
      return greeting.Text() + '\n';
    }
    EventPage page = Read();
    // The history that it asked for may shrink while it is being sent.
    while (next_ < page.lowest && page.lowest <= first_live_) {
      next_ = page.lowest;
      page = Read();
    }
    if (!page.settings.tracking || next_ < page.lowest) return std::nullopt;

    std::string lines;
    for (const EventRecord& event : page.records) {
      absl::StrAppend(&lines, EventJson(event).Text(), "\n");
      ++next_;
    }
    return lines;
  }

 private:
  EventPage Read() {
    return streams_->cluster_.ReadEvents(next_, kEventsPerVisit, wake_);
  }

  const std::shared_ptr<EventStreams> streams_;
  const std::string host_;
  int64_t next_;
  const int64_t first_live_;
  bool greeted_ = false;
  std::shared_ptr<const std::function<void()>> wake_;
};

absl::StatusOr<std::shared_ptr<HttpStream>> EventStreams::Open(
    const std::string& host, const EventPage& ring, int64_t count) {
  const EventSettings& settings = ring.settings;
  const std::lock_guard lock(mutex_);
  if (open_ >= settings.streams) {
    return absl::UnavailableError(
        absl::StrCat("the limit of ", settings.streams,
                     " event streams (event.maxStreams) is reached"));
  }
  const auto own = open_by_host_.find(host);
  if ((own == open_by_host_.end() ? 0 : own->second) >=
      settings.streams_per_host) {
    return absl::UnavailableError(absl::StrCat(
        "the limit of ", settings.streams_per_host,
        " event streams for one host (event.maxStreamsPerHost) is reached"));
  }
  ++open_;
  ++open_by_host_[host];
  return std::make_shared<Reader>(shared_from_this(), host,
                                  std::max(ring.lowest, ring.next - count),
                                  ring.next);
}

void EventStreams::Close(const std::string& host) {
  const std::lock_guard lock(mutex_);
  --open_;
  if (--open_by_host_[host] == 0) open_by_host_.erase(host);
}

}  // namespace berth
