#include "tests/soak/link.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tests/soak/audit.h"

namespace berth::soak {

Link::Link(Site& site, std::string rm, LinkUser& user, Delivery delivery,
           bool checkpoints)
    : site_(site),
      stage_(site.stage),
      rm_(std::move(rm)),
      user_(user),
      dialer_(stage_, "event: a shim dials, or its timer fires"),
      checkpoints_(checkpoints),
      delivery_(delivery),
      latency_(absl::Milliseconds(stage_.AnyOf(std::array{0, 2, 30, 200}))),
      queues_(site.RandomQueues()),
      courier_(stage_, "event: a writer empties an outbox") {
  for (int left = delivery == Delivery::kPaced ? 3 : 1; left > 0; --left) {
    up_.emplace_back(stage_, Counter("event: the server reads a message"));
    down_.emplace_back(stage_, Counter("event: a shim reads a message"))
        .set_check([this] { Poll(); });
  }
}

bool Link::idle() const {
  const auto empty = [](const Thread& one) { return one.waiting() == 0; };
  if (!open_ || away_ || !std::ranges::all_of(up_, empty) ||
      !std::ranges::all_of(down_, empty))
    return false;
  const Mailbox::State state = mailbox_->state();
  return !state.closed && state.items == 0 && state.outbox_bytes == 0;
}

void Link::Cut() {
  if (stage_.tracing()) stage_.Trace(rm_ + " is cut off");
  for (Thread& stream : up_) stream.Clear();
  for (Thread& stream : down_) stream.Clear();
  courier_.Clear();
  dialer_.Clear();
  Dropped();
  mailbox_.reset();
  open_ = away_ = false;

  const bool long_gone =
      ever_registered_ && stage_.stormy() && stage_.OneIn(10);
  dialer_.PostAfter(stage_.Within(absl::Seconds(long_gone ? 100 : 1)),
                    [this, attempt = ++attempt_] {
                      site_.server->loop.Post([this, attempt] {
                        if (attempt == attempt_) Register();
                      });
                    });
}

void Link::Register() {
  Dispatcher& dispatcher = site_.server->dispatcher;
  const CallbackOffers offers =
      delivery_ == Delivery::kPaced ? CallbackOffers() : user_.offers();
  mailbox_ = dispatcher.NewMailbox(delivery_);
  const absl::Status status = dispatcher.Register(
      {.rm = rm_,
       .extra_config = {{"event.ringBufferCapacity", "500"}},
       .offers = {.predicates = offers.predicates,
                  .scheduling_states = offers.scheduling_states,
                  .events = offers.events,
                  .assumptions = offers.assumptions,
                  .checkpoints = checkpoints_}},
      ReadConfig(queues_), mailbox_);
  Require(status.ok(), "cannot register: ", status.message());
  if (stage_.tracing())
    stage_.Trace(absl::StrCat(rm_, " registers with ", queues_));
  if (std::exchange(ever_registered_, true)) registered_again_ = stage_.now();
  if (!checkpoints_) books_ = {};
  taken_.clear();
  settled_ = {};
  Registered();
}

// The lease starts once the store can be told. A stalled thread may yet take a
// token for the last registration.
absl::Time Link::tokens_lapse_by() const {
  return site_.store.CalmFrom(registered_again_) + site_.settings.token_lease +
         absl::Seconds(20);
}

void Link::Configured(bool ok, const std::string& queues) {
  if (!ok) return stage_.Count("outcome: reload refused");
  // Bad queues pass while an administrator's outrank them, and would rightly
  // fail a registration after a rollback.
  if (ReadConfig(queues).config != nullptr) queues_ = queues;
}

void Link::Delay(absl::Duration duration) {
  stage_.AnyOf(stage_.OneIn(2) ? up_ : down_).Stall(duration);
}

void Link::Deafen(absl::Duration duration) {
  for (Thread& stream : down_) stream.Stall(duration);
}

void Link::Poll() {
  if (mailbox_ == nullptr) return;
  const Mailbox::State state = mailbox_->state();
  if (!state.closed) Audit(state);
  if (courier_.waiting() > 0) return;
  // Like gRPC's window, this leaves the rest in the outbox.
  const bool blocked =
      away_ || std::ranges::any_of(down_, [](const Thread& stream) {
        return stream.waiting() > 2;
      });
  if (state.closed || (state.outbox_bytes > 0 && !blocked))
    courier_.Post([this] { Serve(); });
}

void Link::NoteTaken(const v1::SessionResponse& response) {
  taken_.insert(taken_.end(), response.notices().begin(),
                response.notices().end());
}

void Link::Audit(const Mailbox::State& state) {
  if (state.outbox_bytes > 0 || (taken_.empty() && state.progress == settled_))
    return;
  // The three streams do not keep one order.
  std::vector<const v1::Notice*> notices;
  notices.reserve(taken_.size());
  for (const v1::Notice& notice : taken_) notices.push_back(&notice);
  std::ranges::stable_sort(notices, {}, [](const v1::Notice* notice) {
    return std::pair(notice->handled(), notice->answered());
  });
  const ClusterContext& cluster = site_.server->dispatcher.cluster();
  const std::shared_ptr<const Config>& config =
      cluster.FindRegistration(rm_)->config;
  SettleAndCompare(stage_, books_, notices, settled_ = state.progress,
                   cluster.Partitions(rm_),
                   std::exchange(settled_under_, config) == config);
  taken_.clear();
}

void Link::Serve() {
  const absl::Status cause = mailbox_->cause();
  if (cause.ok()) {
    Pump();
    return Poll();
  }
  if (absl::IsResourceExhausted(cause))
    stage_.Count("outcome: dropped for not reading");
  if (absl::IsDeadlineExceeded(cause))
    stage_.Count("outcome: dropped for not answering");
  Cut();
}

void Link::ToServer(size_t stream, std::function<void()> read) {
  up_[stream].PostAfter(stage_.Within(latency_), std::move(read));
}

void Link::ToShim(size_t stream, std::function<void()> read) {
  down_[stream].PostAfter(stage_.Within(latency_), std::move(read));
}

}  // namespace berth::soak
