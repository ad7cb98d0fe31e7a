#include "rmproxy/dispatcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/text.h"
#include "rmproxy/wire/records.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

// How long one RM may apply, and then decide, before the others get a turn.
constexpr absl::Duration kSlice = absl::Milliseconds(1);
constexpr int64_t kStepsPerClockReading = 64;
constexpr size_t kRepliesPerTurn = 4096;
constexpr int64_t kRecordsPerTurn = 2048;
// Asks are placed fastest while they are still in the processor's cache. So an
// RM whose deciding was cut short gets this many turns more for it before its
// next request is taken in.
constexpr int kTurnsToCatchUp = 4;

bool CatchesUp(uint64_t turns_cut_short) {
  return turns_cut_short % (kTurnsToCatchUp + 1) != 0;
}

int64_t ReadStopwatch() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

absl::StatusOr<std::shared_ptr<const Config>> ConfigOf(
    const ConfigReport& report) {
  if (report.config == nullptr) return report.status();
  return report.config;
}

// The administrator's, or else the RM's own.
absl::StatusOr<std::shared_ptr<const Config>> QueuesFor(
    const std::string& rm, const AdminQueues& admin,
    const absl::StatusOr<std::shared_ptr<const Config>>& own) {
  if (std::shared_ptr<const Config> config = admin.For(rm)) return config;
  return own;
}

void LogQueues(const std::string& rm, const ConfigReport& own_queues,
               bool outranked) {
  if (outranked) {
    spdlog::info(
        "RM {}: its queues are ignored, as an administrator's are in force",
        Quoted(rm));
    return;
  }
  for (const std::string& warning : own_queues.warnings) {
    spdlog::warn("RM {}: {}", Quoted(rm), warning);
  }
}

void AddWatcher(std::vector<Watcher>& watchers, Watcher watcher) {
  if (watcher.expired()) return;
  std::erase_if(watchers, [own = watcher.lock()](const Watcher& other) {
    return other.expired() || other.lock() == own;
  });
  watchers.push_back(std::move(watcher));
}

void NotifyAll(std::vector<Watcher>& watchers) {
  for (const Watcher& watcher : std::exchange(watchers, {})) {
    if (const auto notify = watcher.lock()) (*notify)();
  }
}

void Submit(TokenBroker& broker, const std::string& rm, TokenRequest request,
            std::weak_ptr<Mailbox> mailbox) {
  switch (request.kind) {
    case TokenRequest::Kind::kRestore:
      return broker.Restore(rm, std::move(request.token));
    case TokenRequest::Kind::kRelease:
      return broker.Release(rm, std::move(request.token));
    case TokenRequest::Kind::kAcquire:
      break;
  }
  // If the registration has ended, nobody waits for the answer.
  broker.Acquire(
      rm, std::move(request.token),
      [id = request.id, mailbox = std::move(mailbox)](TokenVerdict verdict) {
        if (const auto open = mailbox.lock())
          open->Send(TokenAnswer{id, verdict}, 0).IgnoreError();
      });
}

// Notes since when `holds` has been true, and returns when patience runs out.
absl::Time Watch(std::optional<absl::Time>& since, bool holds, absl::Time now) {
  if (!holds) {
    since.reset();
    return absl::InfiniteFuture();
  }
  if (!since.has_value()) since = now;
  return *since + Dispatcher::kPatience;
}

}  // namespace

absl::Status NotRegistered(const std::string& rm) {
  return absl::FailedPreconditionError(absl::StrFormat(
      "rmID %s is not registered; call RegisterResourceManager first",
      Quoted(rm)));
}

Dispatcher::Dispatcher(Executor& executor, LookUpUser look_up_user,
                       SchedulerOptions options, TokenBroker* tokens)
    : executor_(executor),
      look_up_user_(std::move(look_up_user)),
      tokens_(tokens),
      cluster_(std::move(options)) {
  cluster_.journal().stopwatch = ReadStopwatch;
  output_.text_left = limits::kReplyTextBytes;
}

Dispatcher::~Dispatcher() {
  for (auto& client : clients_) {
    client.second.mailbox->Close(
        absl::UnavailableError("the scheduler has stopped"));
  }
}

std::shared_ptr<Mailbox> Dispatcher::NewMailbox(Delivery delivery) {
  return std::make_shared<Mailbox>(delivery, executor_, [this] { Wake(); });
}

absl::Status Dispatcher::Register(Registration registration,
                                  const ConfigReport& own_queues,
                                  std::shared_ptr<Mailbox> mailbox) {
  const std::string rm = registration.rm;
  registration.config = admin_queues_.For(rm);
  const bool outranked = registration.config != nullptr;
  if (!outranked) {
    if (own_queues.config == nullptr) return own_queues.status();
    registration.config = own_queues.config;
  }
  const bool checkpoints = registration.offers.checkpoints;
  const absl::Time now = executor_.Now();
  absl::Status fault =
      cluster_.Step(rm, std::move(registration), now, output_).fault;
  if (!fault.ok()) return fault;

  ApplyExtraConfig();
  if (tokens_ != nullptr) tokens_->Forget(rm);
  Client& client = clients_[rm];
  spdlog::info(
      "RM {} registered{}", Quoted(rm),
      client.mailbox != nullptr
          ? (checkpoints ? " again" : " again, and starts from nothing")
          : "");
  LogQueues(rm, own_queues, outranked);
  if (client.mailbox != nullptr) {
    client.mailbox->Close(absl::AbortedError("the rmID has registered again"));
  }
  client = {
      .mailbox = std::move(mailbox),
      .own_queues = ConfigOf(own_queues),
      .now = now,
      .checkpoints = checkpoints ? Checkpoints::kAwaited : Checkpoints::kOff};
  Wake();
  return absl::OkStatus();
}

absl::Status Dispatcher::Reload(const std::string& rm,
                                const ConfigReport& own_queues,
                                Tags extra_config) {
  const auto found = clients_.find(rm);
  if (found == clients_.end()) return NotRegistered(rm);
  Client& client = found->second;
  for (size_t left = client.mailbox->state().items;
       left > 0 && ApplyNext(rm, client);) {
    if (!client.mailbox->state().mid_request) --left;
  }
  Wake();
  client.now = executor_.Now();
  return ReloadNow(rm, client, own_queues, std::move(extra_config));
}

absl::Status Dispatcher::ReloadNow(const std::string& rm, Client& client,
                                   const ConfigReport& own_queues,
                                   Tags extra_config) {
  const bool outranked = admin_queues_.For(rm) != nullptr;
  if (!outranked) {
    if (own_queues.config == nullptr) return own_queues.status();
    absl::Status fault = Step(rm, client, NewQueues{own_queues.config}).fault;
    if (!fault.ok()) return fault;
    Forward(rm, client);
  }
  LogQueues(rm, own_queues, outranked);
  client.own_queues = ConfigOf(own_queues);
  Step(rm, client, NewExtraConfig{std::move(extra_config)});
  ApplyExtraConfig();
  return absl::OkStatus();
}

absl::Status Dispatcher::CheckQueues(const AdminQueues& queues) {
  for (const auto& [rm, client] : clients_) {
    const auto config = QueuesFor(rm, queues, client.own_queues);
    if (!config.ok()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "RM %s would go back to its own queues, which are invalid:\n%s",
          Quoted(rm), config.status().message()));
    }
    if (const absl::Status fault = cluster_.CheckReload(rm, **config);
        !fault.ok()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("RM %s: %s", Quoted(rm), fault.message()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ReloadPreview>> Dispatcher::PreviewQueues(
    const AdminQueues& queues) {
  if (absl::Status fault = CheckQueues(queues); !fault.ok()) return fault;
  std::vector<ReloadPreview> previews;
  for (const auto& [rm, client] : clients_) {
    previews.push_back(
        PreviewReload(rm, cluster_.Partitions(rm),
                      **QueuesFor(rm, queues, client.own_queues)));
  }
  return previews;
}

absl::Status Dispatcher::SetQueues(AdminQueues queues) {
  if (absl::Status fault = CheckQueues(queues); !fault.ok()) return fault;
  admin_queues_ = std::move(queues);
  for (auto& [rm, client] : clients_) {
    NewQueues input{*QueuesFor(rm, admin_queues_, client.own_queues)};
    if (client.mailbox->state().items == 0) client.now = executor_.Now();
    BERTH_CHECK(Step(rm, client, std::move(input)).fault.ok());
    Forward(rm, client);
  }
  Wake();
  return absl::OkStatus();
}

absl::Status Dispatcher::ForgetRm(const std::string& rm) {
  const auto found = clients_.find(rm);
  if (found == clients_.end()) {
    // Tokens outlast a restart, which the registration does not.
    if (tokens_ != nullptr && tokens_->HasTokensOf(rm)) {
      tokens_->Forget(rm);
      return absl::OkStatus();
    }
    return absl::NotFoundError(
        absl::StrFormat("there is no RM %s", Quoted(rm)));
  }
  Mailbox& mailbox = *found->second.mailbox;
  if (const Mailbox::State state = mailbox.state();
      state.connected && !state.closed) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "RM %s is still connected; stop its shim first", Quoted(rm)));
  }
  mailbox.Close(NotRegistered(rm));
  Step(rm, found->second, Unregistration{});
  clients_.erase(found);
  if (tokens_ != nullptr) tokens_->Forget(rm);
  spdlog::info("RM {} is forgotten", Quoted(rm));
  ApplyExtraConfig();
  Wake();
  return absl::OkStatus();
}

EventPage Dispatcher::ReadEvents(int64_t start, int64_t count,
                                 Watcher watcher) {
  const EventRing& events = cluster_.journal().events;
  if (start == events.next()) AddWatcher(event_watchers_, std::move(watcher));
  return {.settings = event_settings_,
          .lowest = events.lowest(),
          .next = events.next(),
          .records = events.Read(start, count)};
}

std::vector<RmLoad> Dispatcher::Loads() const {
  std::vector<RmLoad> loads;
  for (const auto& [rm, client] : clients_) {
    const Mailbox::State state = client.mailbox->state();
    loads.push_back({.rm = rm,
                     .inbox_requests = state.items,
                     .inbox_bytes = state.inbox_bytes,
                     .outbox_bytes = state.outbox_bytes,
                     .delays = client.delays});
  }
  return loads;
}

std::vector<UsageSample> Dispatcher::TakeUsageSamples(bool all) {
  const absl::Time now = executor_.Now();
  for (const auto& [rm, client] : clients_) {
    if (client.unconnected_since.value_or(now) + kPatience > now)
      cluster_.Step(rm, UsageSampling{all}, now, output_);
  }
  return std::exchange(output_.usage_samples, {});
}

void Dispatcher::SetUsageHistory(const NewUsageHistory& history) {
  for (const auto& [rm, client] : clients_) Step(rm, client, history);
}

HistoryBatch Dispatcher::TakeHistory(size_t most, Watcher watcher) {
  HistoryBatch batch = cluster_.TakeHistory(most, executor_.Now());
  for (LifeMark& mark : batch.lives) {
    const Client& client = clients_.at(mark.rm);
    mark.until = std::min(
        mark.until, client.unconnected_since.value_or(mark.until) + kPatience);
  }
  if (batch.left == 0) AddWatcher(history_watchers_, std::move(watcher));
  return batch;
}

void Dispatcher::SetControl(const Control& control) {
  const Partition* partition = cluster_.FindPartition(control.key.partition);
  if (partition == nullptr) {
    cluster_.Step("", control, executor_.Now(), output_);
    return;
  }
  auto& [rm, client] = *clients_.find(IdentityOf(*partition).rm);
  if (client.mailbox->state().items == 0) client.now = executor_.Now();
  Step(rm, client, control);
  Forward(rm, client);
  Wake();
}

void Dispatcher::SetPools(const NewPools& pools) {
  cluster_.Step("", pools, executor_.Now(), output_);
}

void Dispatcher::NoteFreed(const TokensFreed& freed) {
  for (auto& [rm, client] : clients_) {
    Step(rm, client, freed);
    Forward(rm, client);
  }
  Wake();
}

void Dispatcher::ApplyExtraConfig() {
  const std::vector<const Registration*> all = cluster_.Registrations();
  event_settings_ = ReadEventSettings(all);
  cluster_.journal().events.SetCapacity(
      event_settings_.tracking ? event_settings_.capacity : 0);
  log_level_.Follow(all);
}

void Dispatcher::WatchChanges(Watcher watcher) {
  AddWatcher(change_watchers_, std::move(watcher));
}

void Dispatcher::NotifyWatchers() {
  NotifyAll(change_watchers_);
  if (!history_watchers_.empty() && cluster_.HasHistory())
    NotifyAll(history_watchers_);
  const int64_t next = cluster_.journal().events.next();
  if (std::exchange(announced_, next) != next || !event_settings_.tracking)
    NotifyAll(event_watchers_);
}

void Dispatcher::Wake() {
  if (turn_posted_.exchange(true)) return;
  executor_.Post([this] {
    turn_posted_ = false;
    Turn();
  });
}

void Dispatcher::Turn() {
  absl::Time next = absl::InfiniteFuture();
  for (auto& [rm, client] : clients_) {
    next = std::min(next, Serve(rm, client));
    next = std::min(next, WatchAnswers(rm, client, executor_.Now()));
    const bool connected = !client.unconnected_since.has_value();
    if (tokens_ != nullptr &&
        std::exchange(client.connected, connected) != connected)
      tokens_->SetConnected(rm, connected);
  }
  NotifyWatchers();
  if (next == absl::InfinitePast()) {
    Wake();
  } else {
    executor_.SetTimer(next, [this] { Wake(); });
  }
}

absl::Time Dispatcher::Serve(const std::string& rm, Client& client) {
  const absl::Time start = executor_.Now();
  const Mailbox::State state = client.mailbox->state();
  const absl::Time pauses =
      Watch(client.unconnected_since, state.closed || !state.connected, start);
  if (state.closed) {
    if (client.asked_since.has_value()) Step(rm, client, AnswersAbandoned{});
    return absl::InfiniteFuture();
  }
  const absl::Time gives_up =
      Watch(client.full_since, state.outbox_full, start);
  if (gives_up <= start) {
    const absl::Status cause = absl::ResourceExhaustedError(absl::StrFormat(
        "the responses to RM %s went unread for %d s and were dropped; it must "
        "register again and replay",
        Quoted(rm), absl::ToInt64Seconds(kPatience)));
    spdlog::error("{}", std::string(cause.message()));
    client.mailbox->Close(cause);
    return absl::InfiniteFuture();
  }
  if (state.outbox_full) return gives_up;
  if (tokens_ != nullptr && tokens_->IsBehind(rm)) return start + kSlice;

  if (client.checkpoints == Checkpoints::kRestoring) {
    RestoreSome(rm, client, nullptr);
    return absl::InfinitePast();
  }
  // A commit that has begun ends before anything else changes.
  if (client.checkpoints == Checkpoints::kCommitting) {
    Commit(rm, client);
    return absl::InfinitePast();
  }

  const int64_t cycle = cluster_.journal().StartTiming();
  const bool catches_up =
      pauses > start && !state.mid_request && CatchesUp(client.cut_short);
  while (!catches_up && ApplyNext(rm, client)) {
    const Mailbox::State after = client.mailbox->state();
    // Nothing is decided, or committed, on half a request.
    if (after.mid_request) return absl::InfinitePast();
    if (after.outbox_full) {
      Commit(rm, client);
      return absl::InfinitePast();
    }
    // The next may be as large, and must not put off the commit for ever.
    if (state.mid_request || executor_.Now() >= start + kSlice) break;
  }
  if (client.checkpoints == Checkpoints::kRestoring)
    return absl::InfinitePast();

  const Mailbox::State after = client.mailbox->state();
  if (pauses > start && client.checkpoints != Checkpoints::kAwaited &&
      after.progress.handled >= client.decides_after) {
    const absl::Time next = Schedule(rm, client);
    cluster_.journal().StopTiming(Phase::kCycle, cycle);
    return next;
  }
  if (!Commit(rm, client) || after.items > 0) return absl::InfinitePast();
  if (pauses > start) client.mailbox->NoteAtRest();
  return absl::InfiniteFuture();
}

void Dispatcher::RestoreSome(const std::string& rm, Client& client,
                             std::shared_ptr<Checkpoint> checkpoint) {
  const StepResult result =
      Step(rm, client, RestoreState{std::move(checkpoint), kRecordsPerTurn});
  client.checkpoints =
      result.at_rest ? Checkpoints::kRestored : Checkpoints::kRestoring;
  if (!result.fault.ok()) {
    spdlog::error("RM {}: {}", Quoted(rm), std::string(result.fault.message()));
    client.checkpoints = Checkpoints::kAwaited;
    client.mailbox->Close(result.fault);
  } else if (result.at_rest) {
    spdlog::info("RM {} goes on from its checkpoint", Quoted(rm));
    Forward(rm, client);
  }
}

bool Dispatcher::Commit(const std::string& rm, Client& client) {
  if (client.checkpoints < Checkpoints::kRestored ||
      (client.checkpoints == Checkpoints::kCommitted &&
       !client.mailbox->state().uncommitted && !cluster_.HasChanges(rm)))
    return true;
  RecordWriter writer;
  const bool whole = cluster_.TakeChanges(rm, client.now, writer);
  CommitPart part = std::move(writer).Take();
  part.clear = client.checkpoints == Checkpoints::kRestored;
  part.more = !whole;
  client.checkpoints =
      whole ? Checkpoints::kCommitted : Checkpoints::kCommitting;
  client.mailbox->DeliverCommit(std::move(part));
  return whole;
}

absl::Time Dispatcher::WatchAnswers(const std::string& rm, Client& client,
                                    absl::Time now) {
  const PredicateProgress progress = cluster_.PredicateProgressOf(rm);
  if (std::exchange(client.answered, progress.answered) != progress.answered)
    client.asked_since.reset();
  const absl::Time gives_up =
      Watch(client.asked_since, progress.asked > progress.answered, now);
  if (gives_up > now) return gives_up;

  // Freeing the room alone would not do: a late yes could then overfill a node.
  const absl::Status cause = absl::DeadlineExceededError(
      absl::StrFormat("the predicates of RM %s gave no answer for %d s; it "
                      "must register again and replay",
                      Quoted(rm), absl::ToInt64Seconds(kPatience)));
  spdlog::error("{}", std::string(cause.message()));
  client.mailbox->Close(cause);
  return absl::InfinitePast();
}

bool Dispatcher::ApplyNext(const std::string& rm, Client& client) {
  if (client.checkpoints == Checkpoints::kRestoring) return false;
  std::optional<Mailbox::InboxItem> item = client.mailbox->TakeItem();
  if (!item.has_value()) return false;
  client.delays.Observe(
      absl::ToDoubleSeconds(executor_.Now() - item->received));
  client.now = std::max(client.now, item->received);
  if (Resumption* resumption = item->resumption.get()) {
    client.decides_after = resumption->sent;
    client.checkpoints = Checkpoints::kRestored;
    if (resumption->checkpoint != nullptr)
      RestoreSome(rm, client, std::move(resumption->checkpoint));
    return true;
  }
  if (const OwnReload* reload = item->reload.get()) {
    client.mailbox->DeliverConfigured(
        ReloadNow(rm, client, reload->queues, reload->extra_config));
    return true;
  }
  Step(rm, client, std::move(item->event));
  Forward(rm, client);
  return true;
}

absl::Time Dispatcher::Schedule(const std::string& rm, Client& client) {
  const absl::Time start = executor_.Now();
  const bool caught_up = client.mailbox->state().items == 0;
  if (caught_up) client.now = start;
  Journal& journal = cluster_.journal();
  const int64_t pass = journal.StartTiming();
  const int64_t allocated = journal.tally.allocated;
  bool at_rest = false;
  do {
    at_rest = Step(rm, client, DecideNow{kStepsPerClockReading}).at_rest;
  } while (!at_rest && output_.replies.size() < kRepliesPerTurn &&
           executor_.Now() < start + kSlice);
  client.cut_short = at_rest ? 0 : client.cut_short + 1;
  if (journal.tally.allocated > allocated)
    journal.StopTiming(Phase::kPlacingPass, pass);
  Forward(rm, client, /*idle=*/at_rest && caught_up);

  const bool outbox_full = client.mailbox->state().outbox_full;
  // A commit would now write many asks that the next turn places.
  if (CatchesUp(client.cut_short) && !outbox_full) return absl::InfinitePast();
  if (!Commit(rm, client) || !at_rest || !caught_up || outbox_full)
    return absl::InfinitePast();
  client.mailbox->NoteAtRest();
  return cluster_.NextDeadline(rm).value_or(absl::InfiniteFuture());
}

void Dispatcher::Forward(const std::string& rm, Client& client, bool idle) {
  if (std::exchange(output_.text_left, limits::kReplyTextBytes) < 0) {
    const absl::Status cause = absl::ResourceExhaustedError(absl::StrFormat(
        "the names in the responses to RM %s passed the limit of %d MiB at "
        "once; it must register again, with shorter names or less work in one "
        "gang, application or node",
        Quoted(rm), limits::kReplyTextBytes / limits::kMiB));
    spdlog::error("{}", std::string(cause.message()));
    client.mailbox->Close(cause);
  }
  client.mailbox->Deliver(output_.replies, idle);
  if (output_.replies.capacity() > 4 * kRepliesPerTurn)
    output_.replies.shrink_to_fit();
  for (std::string& user : std::exchange(output_.user_look_ups, {})) {
    look_up_user_(std::move(user), client.mailbox);
  }
  for (TokenRequest& request : std::exchange(output_.token_requests, {}))
    Submit(*tokens_, rm, std::move(request), client.mailbox);
}

}  // namespace berth
