#include "rmproxy/wire/session_reader.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "core/text.h"
#include "rmproxy/wire/decode.h"

namespace berth {
namespace {

Mailbox::InboxItem Numbered(Decoded decoded) {
  return {.event = std::move(decoded.event),
          .bytes = decoded.bytes,
          .numbered = true};
}

}  // namespace

ShimOffers OffersOf(const v1::Open& open) {
  return {.predicates = open.predicates(),
          .scheduling_states = open.scheduling_states(),
          .events = open.events(),
          .assumptions = open.assumptions(),
          .checkpoints = open.checkpoints()};
}

void SessionReader::NoteSent(const v1::SessionResponse& response) {
  uint64_t last = 0;
  for (const v1::Notice& notice : response.notices())
    last = std::max({last, notice.proposal().id(), notice.question().id()});
  if (last > 0) last_asked_ = last;
}

absl::Status SessionReader::CheckRm(const std::string& rm) const {
  if (rm.empty() || rm == rm_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrFormat("this session belongs to rmID %s, but a request names %s",
                      Quoted(rm_), Quoted(rm)));
}

template <typename Update>
SessionReader::Result SessionReader::ReadUpdate(Update& update) {
  if (absl::Status fault = CheckRm(update.rmid()); !fault.ok()) return fault;
  const size_t wire_bytes = update.ByteSizeLong();
  // Lent, since a copy in each of a million requests could take gigabytes.
  update.mutable_rmid()->swap(rm_);
  Decoded decoded = Decode(update, wire_bytes);
  update.mutable_rmid()->swap(rm_);
  return Numbered(std::move(decoded));
}

SessionReader::Result SessionReader::Read(v1::Request& request,
                                          absl::Time now) {
  if (request.has_restore() != awaits_restore_)
    return absl::InvalidArgumentError(
        "a `restore` must follow an `open` with `checkpoints`, before any "
        "other request, and only then");
  switch (request.kind_case()) {
    case v1::Request::kAllocations:
      return ReadUpdate(*request.mutable_allocations());
    case v1::Request::kApplications:
      return ReadUpdate(*request.mutable_applications());
    case v1::Request::kNodes:
      return ReadUpdate(*request.mutable_nodes());
    case v1::Request::kTakeBack:
      return Numbered(DecodeTakeBack(request.take_back().allocations(), rm_));
    case v1::Request::kAnswers:
      return ReadAnswers(request.answers());
    case v1::Request::kRestore:
      return ReadRestore(*request.mutable_restore(), now);
    case v1::Request::kConfiguration: {
      const si::v1::UpdateConfigurationRequest& update =
          request.configuration();
      if (absl::Status fault = CheckRm(update.rmid()); !fault.ok())
        return fault;
      // A short text can mean a large tree, so only one may wait.
      return Mailbox::InboxItem{
          .reload = std::make_shared<OwnReload>(DecodeReload(update)),
          .bytes = Mailbox::kInboxBytes,
          .numbered = true};
    }
    case v1::Request::kOpen:
      return absl::InvalidArgumentError(
          "this session is open already; start another to register again");
    case v1::Request::KIND_NOT_SET:
      break;
  }
  return absl::UnimplementedError(
      "a request is empty, or of a kind that this Berth does not know");
}

SessionReader::Result SessionReader::ReadAnswers(const v1::Answers& answers) {
  ShimAnswers event;
  event.answers.reserve(static_cast<size_t>(answers.answers_size()));
  for (const v1::Answer& answer : answers.answers()) {
    if (answer.id() != ++last_answered_ || answer.id() > last_asked_) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "an answer has the id %d, but %s", answer.id(),
          last_answered_ > last_asked_
              ? "none is due"
              : absl::StrFormat("that to %d is due", last_answered_)));
    }
    event.answers.push_back(DecodeAnswer(answer));
  }
  const size_t bytes =
      2 * answers.ByteSizeLong() + event.answers.size() * sizeof(ShimAnswer);
  return Mailbox::InboxItem{.event = std::move(event), .bytes = bytes};
}

SessionReader::Result SessionReader::ReadRestore(v1::Restore& part,
                                                 absl::Time now) {
  for (v1::Record& record : *part.mutable_records()) {
    // Once it is read, even the shortest takes this much.
    record_bytes_ += record.bytes().size() + sizeof(AllocationRecord);
    if (record_bytes_ > limits::kCheckpointBytes)
      return DamagedCheckpoint(
          absl::StrFormat("they are past the limit of %d MiB",
                          limits::kCheckpointBytes / limits::kMiB));
    records_.emplace_back(record.id(), std::move(*record.mutable_bytes()));
  }
  if (!part.last()) return std::nullopt;
  awaits_restore_ = false;

  auto resumption = std::make_shared<Resumption>(Resumption{
      .progress = {.handled = part.handled(), .answered = part.answered()},
      .sent = part.sent()});
  if (!records_.empty()) {
    absl::StatusOr<std::shared_ptr<Checkpoint>> checkpoint =
        ReadRecords(std::exchange(records_, {}), now);
    if (!checkpoint.ok()) return checkpoint.status();
    resumption->checkpoint = *std::move(checkpoint);
    last_asked_ = resumption->checkpoint->rm.last_asked;
    last_answered_ = resumption->checkpoint->rm.last_answered;
  }
  if (part.answered() != last_answered_ ||
      (resumption->checkpoint == nullptr && part.handled() != 0))
    return DamagedCheckpoint(
        "`handled` and `answered` are not those of their commit");
  return Mailbox::InboxItem{.resumption = std::move(resumption)};
}

}  // namespace berth
