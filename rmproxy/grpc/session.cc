#include "rmproxy/grpc/session.h"

#include <google/protobuf/arena.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "rmproxy/grpc/message_bytes.h"
#include "rmproxy/rm_proxy.h"
#include "rmproxy/wire/encode.h"

namespace berth {
namespace {

absl::Status ShimIsSilent() {
  return absl::UnavailableError(absl::StrFormat(
      "the shim has sent nothing for %d s; it must ping with an empty message",
      Session::kSilence.count()));
}

absl::Status SessionHasEnded() {
  return absl::CancelledError("its session has ended");
}

}  // namespace

struct Session::Parsed {
  explicit Parsed(size_t wire_bytes) : arena(ArenaFor(wire_bytes)) {}

  google::protobuf::Arena arena;
  v1::SessionRequest& message =
      *google::protobuf::Arena::CreateMessage<v1::SessionRequest>(&arena);
  // The first request that has not been handled.
  int next = 0;
};

Session* Session::Open(Executor& registrar, Register register_rm) {
  const std::shared_ptr<Session> session(
      new Session(registrar, std::move(register_rm)));
  session->self_ = session;
  // Until it is registered, no writer watches it.
  session->opening_.Set(std::chrono::system_clock::now() + kSilence,
                        [weak = std::weak_ptr(session)](bool due) {
                          const std::shared_ptr<Session> late =
                              due ? weak.lock() : nullptr;
                          if (late == nullptr) return;
                          std::unique_lock lock(late->mutex_);
                          late->opening_is_over_ = true;
                          // An `open` that waits for the registrar has come in
                          // time.
                          if (!late->listening_since_.has_value()) return;
                          lock.unlock();
                          late->CheckOpening();
                        });
  session->StartSendInitialMetadata();
  session->Read();
  return session.get();
}

void Session::Read() {
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  listening_since_ = Clock::now();
  StartRead(&request_);
}

void Session::CheckOpening() {
  std::unique_lock lock(mutex_);
  if (mailbox_ != nullptr || !opening_is_over_) return;
  lock.unlock();
  End(absl::DeadlineExceededError(
      absl::StrFormat("no `open` request has come within the limit of %d s",
                      kSilence.count())));
}

void Session::OnReadDone(bool ok) {
  std::unique_lock lock(mutex_);
  listening_since_.reset();
  const std::shared_ptr<Mailbox> mailbox = mailbox_;
  lock.unlock();
  if (!ok) {
    if (mailbox == nullptr) return End(absl::OkStatus());
    mailbox->RequestMark(Lane::kAllocations);
    return;
  }

  if ((mailbox != nullptr && !reader_->awaits_restore()) ||
      request_.Length() == 0)
    return Receive();
  // It waits as bytes, which count against gRPC's quota.
  registrar_.Post([self = shared_from_this()] { self->Receive(); });
}

void Session::Receive() {
  const auto parsed = std::make_shared<Parsed>(request_.Length());
  const absl::Status fault = ParseMessage(request_, parsed->message);
  fault.ok() ? Handle(parsed) : End(fault);
}

void Session::Handle(const std::shared_ptr<Parsed>& parsed) {
  auto& requests = *parsed->message.mutable_requests();
  while (parsed->next < requests.size()) {
    // What a message decodes to may be thousands of times its size.
    if (sent_bytes_ >= Mailbox::kInboxBytes) {
      sent_bytes_ = 0;
      const auto resume = [weak = weak_from_this(), parsed] {
        if (const auto session = weak.lock()) session->HandleLater(parsed);
      };
      if (!mailbox_->HasRoom(resume)) return;
    }
    v1::Request& request = requests[parsed->next++];
    const absl::Status fault =
        mailbox_ == nullptr ? Begin(request) : Forward(request);
    if (!fault.ok()) return End(fault);
  }
  if (mailbox_ == nullptr) {
    const std::shared_ptr<Session> keep = shared_from_this();
    Read();
    return CheckOpening();
  }
  sent_bytes_ = 0;
  const auto resume = [weak = weak_from_this()] {
    if (const auto session = weak.lock()) session->Read();
  };
  if (mailbox_->HasRoom(resume)) Read();
}

// The loop must not decode. The registrar lasts until all sessions have ended.
void Session::HandleLater(std::shared_ptr<Parsed> parsed) {
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  registrar_.Post([self = shared_from_this(), parsed = std::move(parsed)] {
    self->Handle(parsed);
  });
}

absl::Status Session::Begin(const v1::Request& request) {
  if (!request.has_open())
    return absl::InvalidArgumentError(
        "the first request of a session must be `open`");
  std::unique_lock lock(mutex_);
  // A call that its shim has given up on must not wipe what came after it.
  if (ended_) return absl::CancelledError();
  lock.unlock();
  reader_.emplace(request.open());
  checkpoints_ = request.open().checkpoints();
  absl::StatusOr<std::shared_ptr<Mailbox>> mailbox =
      register_(request.open(), shared_from_this());
  if (!mailbox.ok()) return mailbox.status();
  lock.lock();
  mailbox_ = *std::move(mailbox);
  return absl::OkStatus();
}

absl::Status Session::Forward(v1::Request& request) {
  SessionReader::Result item = reader_->Read(request, SteadyNow());
  if (!item.ok() || !item->has_value()) return item.status();
  sent_bytes_ += (*item)->bytes + sizeof(Mailbox::InboxItem);
  return mailbox_->Send(**std::move(item));
}

void Session::Serve(const std::shared_ptr<Mailbox>& mailbox) {
  v1::SessionResponse opened;
  opened.add_notices()->mutable_opened();
  opened.mutable_notices(0)->set_checkpoints(checkpoints_);
  for (bool open = Write(opened, *mailbox); open; CheckSilence()) {
    // With no batch, the message is a ping.
    std::vector<Batch> batches =
        mailbox->TakeBatches(absl::FromChrono(kPingInterval));
    const bool last = std::ranges::any_of(batches, &Batch::is_mark);
    EncodeNotices(std::move(batches), [&](const v1::SessionResponse& response) {
      reader_->NoteSent(response);
      open = Write(response, *mailbox);
    });
    if (last) End(absl::OkStatus());
  }
  mailbox->Close(SessionHasEnded());
  End(mailbox->cause());
}

bool Session::Write(const v1::SessionResponse& response, Mailbox& mailbox) {
  grpc::ByteBuffer bytes = SerializeMessage(response);
  for (; mailbox.cause().ok(); CheckSilence()) {
    std::unique_lock lock(mutex_);
    if (!written_.wait_for(lock, kPingInterval / 10.0,
                           [&] { return !writing_ || ended_; }))
      continue;
    if (ended_) break;
    writing_ = true;
    response_.Swap(&bytes);
    StartWrite(&response_);
    return true;
  }
  return false;
}

void Session::OnWriteDone(bool ok) {
  if (!ok) return End(absl::CancelledError());
  const std::lock_guard lock(mutex_);
  writing_ = false;
  written_.notify_one();
}

void Session::CheckSilence() {
  std::unique_lock lock(mutex_);
  if (!listening_since_.has_value() ||
      Clock::now() < *listening_since_ + kSilence)
    return;
  lock.unlock();
  End(ShimIsSilent());
}

void Session::End(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (std::exchange(ended_, true)) return;
  const std::shared_ptr<Session> keep = shared_from_this();
  const std::shared_ptr<Mailbox> mailbox = mailbox_;
  written_.notify_one();
  Finish(ToGrpcStatus(status));
  lock.unlock();

  if (!status.ok() && !absl::IsCancelled(status))
    spdlog::warn("ending a session: {}", std::string(status.message()));
  if (mailbox != nullptr) mailbox->Close(SessionHasEnded());
}

void Session::OnCancel() { End(absl::CancelledError()); }

void Session::OnDone() {
  const std::shared_ptr<Session> last = std::move(self_);
}

absl::StatusOr<std::shared_ptr<Mailbox>> SessionRegistry::Register(
    RmProxy& proxy, const v1::Open& open, std::shared_ptr<Recipient> recipient,
    LocalUser user) {
  if (open.incarnation().size() > limits::kNameBytes) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the incarnation is past the limit of %d bytes", limits::kNameBytes));
  }
  absl::erase_if(latest_, [](const auto& entry) {
    return entry.second.mailbox.expired();
  });
  const std::string& rm = open.registration().rmid();
  if (const auto known = latest_.find(rm);
      known != latest_.end() && !open.incarnation().empty() &&
      known->second.incarnation == open.incarnation() &&
      known->second.attempt > open.attempt()) {
    return absl::FailedPreconditionError(
        absl::StrFormat("attempt %d has come after attempt %d", open.attempt(),
                        known->second.attempt));
  }

  absl::StatusOr<std::shared_ptr<Mailbox>> mailbox =
      proxy.Register(open.registration(), OffersOf(open), std::move(recipient),
                     Delivery::kInOrder);
  if (mailbox.ok())
    latest_[rm] = {.incarnation = open.incarnation(),
                   .attempt = open.attempt(),
                   .mailbox = *mailbox,
                   .owner = user};
  return mailbox;
}

absl::Status SessionRegistry::CheckMayReplace(const std::string& rm,
                                              LocalUser user) const {
  const auto known = latest_.find(rm);
  if (known == latest_.end()) return absl::OkStatus();
  const std::shared_ptr<Mailbox> mailbox = known->second.mailbox.lock();
  if (mailbox == nullptr || !mailbox->cause().ok()) return absl::OkStatus();
  return CheckOwner(user, known->second.owner, rm);
}

}  // namespace berth
