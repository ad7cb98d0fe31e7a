#include "shims/session/recovery.h"

namespace berth::client {

Recovery::Recovery(v1::Open open) : open_(std::move(open)) {
  open_.set_checkpoints(true);
}

uint64_t Recovery::Configure(
    const si::v1::UpdateConfigurationRequest& request) {
  const uint64_t number =
      log_.Add(EncodeRequest(v1::Request::kConfiguration, request));
  configurations_.emplace(number, request);
  return number;
}

void Recovery::Connect() {
  stage_ = Stage::kToOpen;
  to_restore_ = records_.begin();
  uncommitted_.clear();
  log_.Rewind();
  open_.set_attempt(open_.attempt() + 1);
}

std::string Recovery::NextMessage() {
  if (stage_ == Stage::kRunning) return log_.Take();
  if (stage_ == Stage::kRestoring) return NextRestore();
  return std::exchange(stage_, Stage::kOpening) == Stage::kToOpen
             ? EncodeRequest(v1::Request::kOpen, open_)
             : "";
}

std::string Recovery::NextRestore() {
  constexpr size_t kEnvelopeBytes = 16;
  v1::Restore part;
  for (size_t bytes = 0; to_restore_ != records_.end() && bytes < kMessageBytes;
       ++to_restore_) {
    v1::Record& record = *part.add_records();
    record.set_id(to_restore_->first);
    record.set_bytes(to_restore_->second);
    bytes += kEnvelopeBytes + to_restore_->second.size();
  }
  if (to_restore_ == records_.end()) {
    part.set_last(true);
    part.set_handled(handled_);
    part.set_answered(answered_);
    part.set_sent(log_.sent());
    stage_ = Stage::kRunning;
  }
  return EncodeRequest(v1::Request::kRestore, part);
}

absl::StatusOr<std::vector<Committed>> Recovery::Receive(Arrival arrival) {
  const auto shared = std::make_shared<Arrival>(std::move(arrival));
  std::vector<Committed> whole;
  for (v1::Notice& notice : *shared->response->mutable_notices()) {
    if (stage_ == Stage::kOpening && notice.has_opened()) {
      if (!notice.checkpoints())
        return absl::UnimplementedError(
            "this server keeps no checkpoints, which the client needs; upgrade "
            "the servers before their clients");
      stage_ = Stage::kRestoring;
      continue;
    }
    if (stage_ != Stage::kRunning)
      return absl::InternalError(
          "the server has sent a notice before the restore");
    if (uncommitted_.empty() || uncommitted_.back().first != shared)
      uncommitted_.push_back({shared, {}});
    uncommitted_.back().second.push_back(&notice);
    if (!notice.has_commit() || notice.commit().more()) continue;
    whole.push_back(Commit());
    handled_ = notice.handled();
    answered_ = notice.answered();
    log_.Trim(handled_, answered_);
  }
  return whole;
}

Committed Recovery::Commit() {
  Committed committed;
  for (auto& [arrival, notices] : uncommitted_) {
    const size_t before = committed.notices.size();
    for (v1::Notice* notice : notices) {
      if (notice->has_commit()) {
        Apply(*notice->mutable_commit());
      } else if (!notice->has_configured()) {
        committed.notices.push_back(notice);
      } else if (const auto request =
                     configurations_.extract(notice->handled())) {
        const v1::Configured& outcome = notice->configured();
        committed.configured.emplace_back(
            request.key(),
            absl::Status(static_cast<absl::StatusCode>(outcome.code()),
                         outcome.message()));
        if (outcome.code() != 0) continue;
        open_.mutable_registration()->set_config(request.mapped().config());
        *open_.mutable_registration()->mutable_extraconfig() =
            request.mapped().extraconfig();
      }
    }
    if (committed.notices.size() == before) continue;
    // It counts with the first commit that holds it.
    committed.bytes += std::exchange(arrival->bytes, 0);
    committed.arrivals.push_back(std::move(arrival));
  }
  uncommitted_.clear();
  return committed;
}

void Recovery::Apply(v1::Commit& part) {
  if (part.clear()) records_.clear();
  for (const uint64_t id : part.erase()) records_.erase(id);
  for (const v1::Record& record : part.put()) records_.prefetch(record.id());
  for (v1::Record& record : *part.mutable_put())
    records_[record.id()] = std::move(*record.mutable_bytes());
}

}  // namespace berth::client
