#include "rmproxy/grpc/stream_registry.h"

#include <algorithm>
#include <utility>

#include "rmproxy/grpc/message_bytes.h"
#include "rmproxy/grpc/stream.h"
#include "rmproxy/response_writer.h"
#include "rmproxy/rm_proxy.h"
#include "rmproxy/wire/encode.h"

namespace berth {

// The recipient of one registration.
class RmStreams::Callback final : public Recipient {
 public:
  Callback(std::shared_ptr<RmStreams> streams, uint64_t registration)
      : streams_(std::move(streams)), registration_(registration) {}

  void Serve(const std::shared_ptr<Mailbox>& mailbox) override {
    while (std::optional<Batch> batch = mailbox->TakeBatch())
      Take(*std::move(batch));
    if (const absl::Status cause = mailbox->cause(); IsLoss(cause))
      streams_->Lose(registration_, cause);
  }
  void Take(Batch batch) { streams_->Respond(registration_, std::move(batch)); }

 private:
  const std::shared_ptr<RmStreams> streams_;
  const uint64_t registration_;
};

absl::Status RmStreams::Register(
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

void RmStreams::Abort() {
  std::unique_lock lock(mutex_);
  const uint64_t registration = registration_;
  lock.unlock();
  Lose(registration,
       absl::AbortedError("a session or another user has taken the rmID over"));
}

bool RmStreams::lost() {
  const std::lock_guard lock(mutex_);
  return mailbox_ == nullptr;
}

bool RmStreams::connected() {
  const std::lock_guard lock(mutex_);
  return HasStream();
}

bool RmStreams::Attach(Lane lane, std::shared_ptr<Stream> stream) {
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

void RmStreams::Detach(Lane lane, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (line(lane).stream.get() == &stream) Connect(lane, nullptr);
}

absl::Status RmStreams::Send(Decoded request,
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

void RmStreams::NoteWritten(Lane lane, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (line(lane).stream.get() != &stream) return;
  line(lane).writing = false;
  Pump(lane);
}

void RmStreams::NoteHalfClosed(Lane lane, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (line(lane).stream.get() != &stream) return;
  line(lane).half_closed = true;
  if (mailbox_->RequestMark(lane)) ++line(lane).marks;
}

void RmStreams::Respond(uint64_t registration, Batch batch) {
  const Lane lane = batch.lane;
  grpc::ByteBuffer bytes;
  EncodeResponse(std::move(batch), [&](const auto& response) {
    bytes = SerializeMessage(response);
  });
  const std::lock_guard lock(mutex_);
  if (registration != registration_ || mailbox_ == nullptr) return;
  line(lane).next = std::move(bytes);
  Pump(lane);
}

void RmStreams::Lose(uint64_t registration, const absl::Status& cause) {
  const std::lock_guard lock(mutex_);
  if (registration != registration_) return;
  mailbox_.reset();
  for (Line& lost : lines_) {
    if (lost.stream != nullptr) lost.stream->End(cause);
    lost = {};
  }
}

void RmStreams::Connect(Lane lane, std::shared_ptr<Stream> stream) {
  Line& own = line(lane);
  own.stream = std::move(stream);
  own.writing = own.half_closed = false;
  mailbox_->SetConnected(HasStream());
}

void RmStreams::Pump(Lane lane) {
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

bool RmStreams::HasStream() const {
  return std::ranges::any_of(
      lines_, [](const Line& any) { return any.stream != nullptr; });
}

absl::Status StreamRegistry::Register(
    RmProxy& proxy, const si::v1::RegisterResourceManagerRequest& request,
    LocalUser user) {
  const std::shared_ptr<RmStreams> older = Find(request.rmid());
  std::shared_ptr<RmStreams> streams =
      older != nullptr && older->owner() == user
          ? older
          : std::make_shared<RmStreams>(user);
  absl::Status status = streams->Register(proxy, request);
  if (status.ok() && older != nullptr && older != streams) older->Abort();
  const std::lock_guard lock(mutex_);
  if (status.ok()) by_rm_[request.rmid()] = std::move(streams);
  absl::erase_if(by_rm_,
                 [](const auto& entry) { return entry.second->lost(); });
  return status;
}

std::shared_ptr<RmStreams> StreamRegistry::Find(const std::string& rm) {
  const std::lock_guard lock(mutex_);
  const auto found = by_rm_.find(rm);
  return found == by_rm_.end() ? nullptr : found->second;
}

}  // namespace berth
