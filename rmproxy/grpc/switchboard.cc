#include "rmproxy/grpc/switchboard.h"

#include <algorithm>
#include <utility>

#include "rmproxy/courier.h"
#include "rmproxy/grpc/message_bytes.h"
#include "rmproxy/grpc/stream.h"
#include "rmproxy/rm_proxy.h"
#include "rmproxy/wire/direct_write.h"
#include "rmproxy/wire/encode.h"

namespace berth {

// The recipient of one registration.
class Switchboard::Callback final : public Recipient {
 public:
  Callback(std::shared_ptr<Switchboard> board, uint64_t registration)
      : board_(std::move(board)), registration_(registration) {}

  void Serve(const std::shared_ptr<Mailbox>& mailbox) override {
    while (std::optional<Batch> batch = mailbox->TakeBatch())
      Take(*std::move(batch));
    if (const absl::Status cause = mailbox->cause(); IsLoss(cause))
      board_->Lose(registration_, cause);
  }
  void Take(Batch batch) { board_->Respond(registration_, std::move(batch)); }

 private:
  const std::shared_ptr<Switchboard> board_;
  const uint64_t registration_;
};

absl::Status Switchboard::Register(
    RmProxy& proxy, const si::v1::RegisterResourceManagerRequest& request) {
  std::unique_lock lock(mutex_);
  registering_ = true;
  auto callback =
      std::make_shared<Callback>(shared_from_this(), registration_ + 1);
  lock.unlock();
  absl::StatusOr<std::shared_ptr<Mailbox>> mailbox =
      proxy.Register(request, {}, callback, Delivery::kPaced);
  lock.lock();
  registering_ = false;
  if (!mailbox.ok()) return mailbox.status();

  ++registration_;
  mailbox_ = *std::move(mailbox);
  mailbox_->SetExpress(
      [callback](Batch batch) { callback->Take(std::move(batch)); });
  for (size_t lane = 0; lane < kLanes; ++lane) {
    Line& own = lines_[lane];
    own.next.reset();
    own.marks = 0;
    if (own.half_closed && mailbox_->RequestMark(static_cast<Lane>(lane))) {
      ++own.marks;
    }
  }
  mailbox_->SetConnected(HasStream());
  return absl::OkStatus();
}

void Switchboard::Abort() {
  std::unique_lock lock(mutex_);
  const uint64_t registration = registration_;
  lock.unlock();
  Lose(registration,
       absl::AbortedError("a session or another user has taken the rmID over"));
}

bool Switchboard::lost() {
  const std::lock_guard lock(mutex_);
  return mailbox_ == nullptr;
}

bool Switchboard::connected() {
  const std::lock_guard lock(mutex_);
  return HasStream();
}

bool Switchboard::Attach(Lane lane, std::shared_ptr<Stream> stream) {
  const std::lock_guard lock(mutex_);
  if (mailbox_ == nullptr) return false;
  Line& own = line(lane);
  if (own.stream != nullptr) {
    own.stream->End(
        absl::AbortedError("a newer stream of this kind has taken over"));
  }
  Connect(lane, std::move(stream));
  Pump(lane);
  return true;
}

void Switchboard::Detach(Lane lane, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (line(lane).stream.get() == &stream) Connect(lane, nullptr);
}

absl::Status Switchboard::Send(Decoded request,
                               const std::function<void()>& read_next) {
  std::unique_lock lock(mutex_);
  if (mailbox_ == nullptr)
    return absl::FailedPreconditionError("the rmID must register again");
  absl::Status status = mailbox_->Send(std::move(request.event), request.bytes);
  // What crosses a new registration belongs to the old one, and goes with it.
  if (!status.ok() && !(registering_ && absl::IsAborted(status))) return status;
  if (!mailbox_->HasRoom(read_next)) return absl::OkStatus();
  lock.unlock();
  read_next();
  return absl::OkStatus();
}

void Switchboard::NoteWritten(Lane lane, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (line(lane).stream.get() != &stream) return;
  line(lane).writing = false;
  Pump(lane);
}

void Switchboard::NoteHalfClosed(Lane lane, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (line(lane).stream.get() != &stream) return;
  line(lane).half_closed = true;
  if (mailbox_->RequestMark(lane)) ++line(lane).marks;
}

void Switchboard::Respond(uint64_t registration, Batch batch) {
  const Lane lane = batch.lane;
  grpc::ByteBuffer bytes;
  if (std::optional<std::string> direct = WriteDirectly(batch)) {
    bytes = ToByteBuffer(*std::move(direct));
  } else {
    EncodeResponse(std::move(batch), [&](const auto& response) {
      bytes = SerializeMessage(response);
    });
  }
  const std::lock_guard lock(mutex_);
  if (registration != registration_ || mailbox_ == nullptr) return;
  line(lane).next = std::move(bytes);
  Pump(lane);
}

void Switchboard::Lose(uint64_t registration, const absl::Status& cause) {
  const std::lock_guard lock(mutex_);
  if (registration != registration_) return;
  mailbox_.reset();
  for (Line& lost : lines_) {
    if (lost.stream != nullptr) lost.stream->End(cause);
    lost = {};
  }
}

void Switchboard::Connect(Lane lane, std::shared_ptr<Stream> stream) {
  Line& own = line(lane);
  own.stream = std::move(stream);
  own.writing = own.half_closed = false;
  mailbox_->SetConnected(HasStream());
}

void Switchboard::Pump(Lane lane) {
  Line& own = line(lane);
  if (!own.next.has_value() || own.writing) return;
  // Only the mark that NoteHalfClosed() asked for is empty.
  if (own.next->Length() == 0) {
    if (--own.marks == 0 && own.half_closed) own.stream->End(absl::OkStatus());
  } else if (own.stream != nullptr && own.stream->Write(*own.next)) {
    own.writing = true;
  } else {
    return;
  }
  own.next.reset();
  mailbox_->SetReady(lane);
}

bool Switchboard::HasStream() const {
  return std::ranges::any_of(
      lines_, [](const Line& any) { return any.stream != nullptr; });
}

absl::Status Exchange::Register(
    RmProxy& proxy, const si::v1::RegisterResourceManagerRequest& request,
    LocalUser user) {
  const std::shared_ptr<Switchboard> older = Find(request.rmid());
  std::shared_ptr<Switchboard> board =
      older != nullptr && older->owner() == user
          ? older
          : std::make_shared<Switchboard>(user);
  absl::Status status = board->Register(proxy, request);
  if (status.ok() && older != nullptr && older != board) older->Abort();
  const std::lock_guard lock(mutex_);
  if (status.ok()) boards_[request.rmid()] = std::move(board);
  absl::erase_if(boards_,
                 [](const auto& entry) { return entry.second->lost(); });
  return status;
}

std::shared_ptr<Switchboard> Exchange::Find(const std::string& rm) {
  const std::lock_guard lock(mutex_);
  const auto found = boards_.find(rm);
  return found == boards_.end() ? nullptr : found->second;
}

}  // namespace berth
