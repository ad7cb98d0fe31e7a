#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "rmproxy/wire/encode.h"
#include "rmproxy/wire/records.h"
#include "rmproxy/wire/session_reader.h"
#include "shims/session/recovery.h"
#include "si-proto/notices.h"
#include "tests/soak/audit.h"
#include "tests/soak/digest.h"
#include "tests/soak/link.h"

namespace berth::soak {
namespace {

// The Session stream, carried as the server's Session carries it.
class SessionLink : public Link {
 public:
  bool can_take_back() const override { return true; }

 protected:
  SessionLink(Site& site, std::string rm, LinkUser& user, bool checkpoints)
      : Link(site, std::move(rm), user, Delivery::kInOrder, checkpoints) {}

  // The client's end.
  virtual client::RequestLog& log() = 0;
  virtual std::string NextMessage() = 0;
  virtual void Receive(client::Arrival arrival) = 0;

  void Log(const v1::Request& request) {
    SealAnswers();
    books_.NoteSent(request);
    v1::SessionRequest message;
    *message.add_requests() = request;
    log().Add(message.SerializeAsString());
  }

  void Call(const v1::Notice& notice) {
    CallBack(notice, user_, [this](const v1::Answer& answer) {
      log().AddAnswer(answer);
      *answers_.mutable_answers()->add_answers() = answer;
    });
  }

  // The books must group answers as the log does.
  void SealAnswers() {
    if (answers_.has_answers()) books_.NoteSent(std::exchange(answers_, {}));
  }

  void Flush() {
    SealAnswers();
    if (!open_) return;
    for (std::string bytes; !(bytes = NextMessage()).empty();)
      ToServer(0, [this, bytes = std::move(bytes)] { Read(bytes); });
  }

  // The server's end.
  void Registered() override {
    v1::Open open;
    open.mutable_registration()->set_rmid(rm_);
    open.set_checkpoints(checkpoints_);
    reader_.emplace(open);
    v1::SessionResponse opened;
    opened.add_notices()->mutable_opened();
    opened.mutable_notices(0)->set_checkpoints(checkpoints_);
    Write(opened);
  }

  void Pump() override {
    std::vector<Batch> batches = mailbox_->TakeBatches(absl::ZeroDuration());
    // The real writer often takes notices before their commit is made.
    const auto cut =
        batches.begin() +
        (stage_.OneIn(3) ? stage_.Below(static_cast<int>(batches.size()) + 1)
                         : 0);
    for (const auto& [from, to] :
         {std::pair(batches.begin(), cut), std::pair(cut, batches.end())}) {
      if (from == to) continue;
      EncodeNotices({std::move_iterator(from), std::move_iterator(to)},
                    [&](const v1::SessionResponse& response) {
                      if (!checkpoints_) NoteTaken(response);
                      Write(response);
                    });
    }
  }

  void Dropped() override {
    if (mailbox_ != nullptr)
      mailbox_->Close(absl::CancelledError("its session has ended"));
  }

 private:
  void Read(const std::string& bytes) {
    v1::SessionRequest message;
    Require(message.ParseFromString(bytes), "a request cannot be decoded");
    if (stage_.tracing())
      stage_.Trace(absl::StrCat(rm_, " up: ", message.ShortDebugString()));
    for (v1::Request& request : *message.mutable_requests()) {
      SessionReader::Result item = reader_->Read(request, stage_.now());
      Require(item.ok(), "the session ends: ", item.status().message());
      // A mailbox that is closed is the writer's to report.
      if (item->has_value()) mailbox_->Send(**std::move(item)).IgnoreError();
    }
  }

  void Write(const v1::SessionResponse& response) {
    reader_->NoteSent(response);
    ToShim(0, [this, bytes = response.SerializeAsString()] {
      client::Arrival arrival{.arena =
                                  std::make_unique<google::protobuf::Arena>()};
      arrival.response =
          google::protobuf::Arena::CreateMessage<v1::SessionResponse>(
              arrival.arena.get());
      Require(arrival.response->ParseFromString(bytes),
              "a response cannot be decoded");
      if (stage_.tracing()) Trace(*arrival.response);
      open_ = true;
      Receive(std::move(arrival));
      Flush();
    });
  }

  void Trace(v1::SessionResponse response) {
    for (v1::Notice& notice : *response.mutable_notices()) {
      if (notice.has_commit()) notice.mutable_commit()->clear_put();
    }
    stage_.Trace(absl::StrCat(rm_, " down: ", response.ShortDebugString()));
  }

  std::optional<SessionReader> reader_;
  v1::Request answers_;
};

v1::Request ReloadOf(const std::string& queues) {
  v1::Request request;
  request.mutable_configuration()->set_config(queues);
  return request;
}

// A shim that replays after each break.
class ReplayingLink final : public SessionLink {
 public:
  ReplayingLink(Site& site, std::string rm, LinkUser& user)
      : SessionLink(site, std::move(rm), user, /*checkpoints=*/false) {}

  void Send(const v1::Request& request) override {
    if (!open_) return;
    Log(request);
    Flush();
  }

  void Reload(const std::string& queues) override {
    if (open_) reloads_.push_back(queues);
    Send(ReloadOf(queues));
  }

 private:
  client::RequestLog& log() override { return log_; }

  std::string NextMessage() override {
    log_.Trim(UINT64_MAX, UINT64_MAX);
    return log_.Take();
  }

  void Receive(client::Arrival arrival) override {
    for (const v1::Notice& notice : arrival.response->notices()) {
      if (notice.has_opened()) {
        reloads_.clear();
        user_.Recover();
      } else if (notice.has_configured()) {
        Configured(notice.configured().code() == 0, reloads_.front());
        reloads_.pop_front();
      }
      Call(notice);
    }
  }

  client::RequestLog log_;
  std::deque<std::string> reloads_;
};

// A shim behind the C++ client's Recovery. At each commit that reaches it, the
// client's records are restored aside. That must give the state that the server
// had when it made the commit, and the shim's books.
class CheckpointLink final : public SessionLink {
 public:
  CheckpointLink(Site& site, std::string rm, LinkUser& user)
      : SessionLink(site, std::move(rm), user, /*checkpoints=*/true),
        aside_(site.options) {}

  void Start() override {
    Cut();
    recovery_.emplace(v1::Open());
    books_ = {};
    reloads_.clear();
    user_.Recover();
  }

  void Send(const v1::Request& request) override {
    Log(request);
    Flush();
  }

  void Reload(const std::string& queues) override {
    if (!open_) stage_.Count("outcome: reload queued without a server");
    SealAnswers();
    const v1::Request request = ReloadOf(queues);
    books_.NoteSent(request);
    reloads_[recovery_->Configure(request.configuration())] = queues;
    Flush();
  }

  bool idle() const override {
    return Link::idle() && commits_.empty() && committed_;
  }

 private:
  struct ServerState {
    Digest digest;
    SessionProgress progress;
    std::shared_ptr<const Config> config;
  };

  client::RequestLog& log() override { return recovery_->log(); }
  std::string NextMessage() override { return recovery_->NextMessage(); }

  void Registered() override {
    if (!recovery_->records().empty())
      stage_.Count("outcome: checkpoint restored");
    recovery_->Connect();
    // The link has just registered, in place of this `open`.
    recovery_->NextMessage();
    commits_.clear();
    outbox_bytes_ = 0;
    committed_ = false;
    SessionLink::Registered();
  }

  // A turn of the loop makes at most one commit, and ends with it.
  void Audit(const Mailbox::State& state) override {
    if (std::exchange(outbox_bytes_, state.outbox_bytes) >=
            state.outbox_bytes ||
        state.uncommitted)
      return;
    const ClusterContext& cluster = site_.server->dispatcher.cluster();
    commits_.push_back({DigestOf(cluster, rm_, stage_.tracing()),
                        state.progress, cluster.FindRegistration(rm_)->config});
  }

  void Receive(client::Arrival arrival) override {
    // Apart, so that the records can be checked at each commit.
    for (const v1::Notice& notice : arrival.response->notices()) {
      client::Arrival part{.arena =
                               std::make_unique<google::protobuf::Arena>()};
      part.response =
          google::protobuf::Arena::CreateMessage<v1::SessionResponse>(
              part.arena.get());
      *part.response->add_notices() = notice;
      const absl::StatusOr<std::vector<client::Committed>> commits =
          recovery_->Receive(std::move(part));
      Require(commits.ok(),
              "the client gives up: ", commits.status().message());
      for (const client::Committed& commit : *commits) Deliver(commit);
    }
  }

  void Deliver(const client::Committed& commit) {
    Require(!commits_.empty(), "recovery: a commit was made in mid-turn");
    const ServerState server = std::move(commits_.front());
    commits_.pop_front();
    committed_ = true;
    const Registration* former = aside_.FindRegistration(rm_);
    const bool same_limits =
        former != nullptr && former->config == server.config;
    CheckRestore(server);
    SettleAndCompare(stage_, books_, commit.notices, server.progress,
                     aside_.Partitions(rm_), same_limits);
    for (const auto& [number, outcome] : commit.configured)
      Configured(outcome.ok(), reloads_.extract(number).mapped());
    for (const v1::Notice* notice : commit.notices) Call(*notice);
  }

  void CheckRestore(const ServerState& server) {
    stage_.Count("check: the restored state against the server's");
    Output unheard;
    const absl::Time now = stage_.now();
    if (const Registration* present = aside_.FindRegistration(rm_);
        present == nullptr || present->config != server.config) {
      const Registration registration{.config = server.config,
                                      .offers = {.predicates = true}};
      Require(aside_.Step(rm_, registration, now, unheard).fault.ok(),
              "recovery: cannot register aside");
    }
    auto checkpoint = ReadRecords(
        {recovery_->records().begin(), recovery_->records().end()}, now);
    const absl::Status fault =
        checkpoint.ok()
            ? aside_
                  .Step(rm_, RestoreState{*std::move(checkpoint)}, now, unheard)
                  .fault
            : checkpoint.status();
    Require(fault.ok(), "recovery: ", fault.message());
    Require(unheard.replies.empty(), "recovery: restoring makes news");

    const Digest restored = DigestOf(aside_, rm_, stage_.tracing());
    if (restored.hash == server.digest.hash) return;
    std::vector<std::string> only_server;
    std::vector<std::string> only_restored;
    std::ranges::set_difference(server.digest.lines, restored.lines,
                                std::back_inserter(only_server));
    std::ranges::set_difference(restored.lines, server.digest.lines,
                                std::back_inserter(only_restored));
    Fail(absl::StrCat(
        "recovery: the restored state of ", rm_, " is not the server's",
        stage_.tracing()
            ? absl::StrCat(
                  "\nserver:   ", absl::StrJoin(only_server, "\n          "),
                  "\nrestored: ", absl::StrJoin(only_restored, "\n          "))
            : ""));
  }

  std::optional<client::Recovery> recovery_;
  // By number.
  std::map<uint64_t, std::string> reloads_;
  ClusterContext aside_;

  // These are of the present connection. The first has the commits that are on
  // their way.
  std::deque<ServerState> commits_;
  size_t outbox_bytes_ = 0;
  bool committed_ = false;
};

}  // namespace

std::unique_ptr<Link> MakeSessionLink(Site& site, std::string rm,
                                      LinkUser& user, bool checkpoints) {
  if (checkpoints)
    return std::make_unique<CheckpointLink>(site, std::move(rm), user);
  return std::make_unique<ReplayingLink>(site, std::move(rm), user);
}

}  // namespace berth::soak
