// The Session stream, carried as the server's Session and the client's carry
// it.

#include <optional>
#include <utility>

#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/encode.h"
#include "shims/ledger/ledger.h"
#include "shims/session/send_queue.h"
#include "si-proto/notices.h"
#include "tests/soak/link.h"

namespace berth::soak {
namespace {

class SessionLink final : public Link, private ProposalBook {
 public:
  SessionLink(Site& site, std::string rm, LinkUser& user, bool with_ledger)
      : Link(site, std::move(rm), user, Delivery::kInOrder),
        with_ledger_(with_ledger) {}

  void Start() override {
    Cut();
    if (!with_ledger_) return;
    ledger_.emplace(rm_, outgoing_);
    user_.Recover();
  }

  void Send(const v1::Request& request) override {
    const auto submit = [&](const auto& body) {
      if (with_ledger_) return ledger_->Submit(body, stage_.now());
      outgoing_.Add(request.kind_case(), body);
    };
    if (request.has_allocations()) submit(request.allocations());
    if (request.has_applications()) submit(request.applications());
    if (request.has_nodes()) submit(request.nodes());
    if (request.has_take_back()) submit(request.take_back());
    Flush();
  }

  void Reload(const std::string& queues) override {
    if (!open_ || reload_.has_value()) return;
    reload_ = queues;
    user_.NoteNewLimits();
    si::v1::UpdateConfigurationRequest request;
    request.set_config(queues);
    if (with_ledger_) ledger_->SkipNumber();
    outgoing_.Push(v1::Request::kConfiguration, request);
    Flush();
  }

  bool can_take_back() const override { return true; }
  bool tells_lives_apart() const override { return with_ledger_; }
  bool idle() const override {
    return Link::idle() && outgoing_.bytes() == 0 &&
           !(with_ledger_ && ledger_->has_stand_ins());
  }

 private:
  // The server's end.

  void Registered() override {
    last_answered_ = 0;
    ToShim(0, [this] { Opened(); });
  }

  void Read(const std::string& bytes) {
    v1::SessionRequest message;
    Require(message.ParseFromString(bytes), "a request cannot be decoded");
    if (stage_.tracing())
      stage_.Trace(absl::StrCat(rm_, " up: ", message.ShortDebugString()));
    for (v1::Request& request : *message.mutable_requests()) {
      // A mailbox that is closed is the writer's to report.
      mailbox_->Send(LetterOf(request)).IgnoreError();
    }
  }

  Mailbox::InboxItem LetterOf(v1::Request& request) {
    const auto item = [](Decoded decoded) {
      return Mailbox::InboxItem{.event = std::move(decoded.event),
                                .bytes = decoded.bytes,
                                .numbered = true};
    };
    const auto decode = [&](auto& update) {
      update.set_rmid(rm_);
      return item(Decode(update, update.ByteSizeLong()));
    };
    if (request.has_allocations())
      return decode(*request.mutable_allocations());
    if (request.has_applications())
      return decode(*request.mutable_applications());
    if (request.has_nodes()) return decode(*request.mutable_nodes());
    if (request.has_take_back())
      return item(DecodeTakeBack(request.take_back().allocations(), rm_));
    if (request.has_configuration()) {
      return {.reload = std::make_shared<OwnReload>(
                  DecodeReload(request.configuration())),
              .numbered = true};
    }
    ShimAnswers answers;
    for (const v1::Answer& answer : request.answers().answers()) {
      Require(answer.id() == ++last_answered_, "an answer is out of turn");
      answers.answers.push_back(DecodeAnswer(answer));
    }
    return {.event = std::move(answers)};
  }

  void Pump() override {
    EncodeNotices(mailbox_->TakeBatches(absl::ZeroDuration()),
                  [&](const v1::SessionResponse& response) {
                    ToShim(0, [this, bytes = response.SerializeAsString()] {
                      Receive(bytes);
                    });
                  });
  }

  void Dropped() override {
    if (mailbox_ != nullptr)
      mailbox_->Close(absl::CancelledError("its session has ended"));
    outgoing_.Reset();
    reload_.reset();
  }

  // The client's end.

  void Flush() {
    while (outgoing_.ready())
      ToServer(0, [this, bytes = outgoing_.Take()] { Read(bytes); });
  }

  void Opened() {
    open_ = true;
    outgoing_.StartTaking();
    if (!with_ledger_) return user_.Recover();
    stage_.Count("outcome: ledger replayed");
    for (const v1::Notice& owed : ledger_->Replay(0, stage_.now())) Call(owed);
    Flush();
    if (!ledger_->has_stand_ins()) return;
    stage_.Count("outcome: stand-in raised");
    AwaitStandIns();
  }

  void AwaitStandIns() {
    dialer_.SetTimer(stage_.now() + absl::Seconds(2), [this] {
      if (outgoing_.awaits_applications()) return AwaitStandIns();
      ledger_->ReleaseStandIns();
      Flush();
    });
  }

  void Receive(const std::string& bytes) {
    v1::SessionResponse response;
    Require(response.ParseFromString(bytes), "a response cannot be decoded");
    if (stage_.tracing())
      stage_.Trace(absl::StrCat(rm_, " down: ", response.ShortDebugString()));
    for (const v1::Notice& notice : response.notices()) {
      if (notice.has_applications())
        outgoing_.NoteAnswers(notice.applications());
      if (notice.has_configured())
        Configured(notice.configured().code() == 0,
                   *std::exchange(reload_, std::nullopt));
    }
    for (v1::Notice& notice : *response.mutable_notices()) {
      if (!with_ledger_) {
        Call(notice);
        continue;
      }
      for (const v1::Notice& owed :
           ledger_->Begin(notice.handled(), stage_.now()))
        Call(owed);
      if (ledger_->Sift(notice)) Call(notice);
      for (const v1::Notice& owed : ledger_->End()) Call(owed);
    }
    Flush();
  }

  void Call(const v1::Notice& notice) {
    const auto reply = [this](const v1::Answer& answer) {
      outgoing_.AddAnswer(answer);
      outgoing_.HoldForAnswer(false);
    };
    CallBack(notice, user_, reply,
             with_ledger_ ? static_cast<ProposalBook*>(this) : nullptr);
  }

  absl::Status Check(const std::string& application, const std::string& key,
                     const std::string& node) override {
    return ledger_->CheckWanted(application, key, node);
  }

  absl::Status Take(const si::v1::Allocation& member) override {
    absl::Status status = ledger_->TakeProposed(member);
    if (status.ok()) outgoing_.HoldForAnswer(true);
    return status;
  }

  const bool with_ledger_;
  client::SendQueue outgoing_;
  std::optional<client::Ledger> ledger_;
  // The queues of a reload that awaits its answer.
  std::optional<std::string> reload_;
  uint64_t last_answered_ = 0;
};

}  // namespace

std::unique_ptr<Link> MakeSessionLink(Site& site, std::string rm,
                                      LinkUser& user, bool with_ledger) {
  return std::make_unique<SessionLink>(site, std::move(rm), user, with_ledger);
}

}  // namespace berth::soak
