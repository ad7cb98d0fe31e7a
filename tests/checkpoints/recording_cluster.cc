#include "tests/checkpoints/recording_cluster.h"

#include <stdexcept>
#include <utility>

namespace berth::testing {
namespace {

ShimOffers WithCheckpoints(ShimOffers offers) {
  offers.checkpoints = true;
  return offers;
}

}  // namespace

RecordingCluster::RecordingCluster(const std::string& queues,
                                   SchedulerOptions options, ShimOffers offers)
    : TestCluster(queues, std::move(options), WithCheckpoints(offers)) {}

const Records& RecordingCluster::Commit() {
  for (bool whole = false; !whole;) {
    RecordWriter writer;
    whole = context().TakeChanges("rm", now(), writer);
    const CommitPart part = std::move(writer).Take();
    for (const uint64_t id : part.erase) records_.erase(id);
    size_t start = 0;
    for (const CommitPart::Put& put : part.put)
      records_[put.id] =
          part.bytes.substr(std::exchange(start, start + put.size), put.size);
  }
  return records_;
}

absl::Status RecordingCluster::TryRestore(const Records& records) {
  absl::StatusOr<std::shared_ptr<Checkpoint>> checkpoint =
      ReadRecords({records.begin(), records.end()}, now());
  if (!checkpoint.ok()) return checkpoint.status();
  Output out;
  StepResult result{.at_rest = false};
  while (!result.at_rest)
    result = context().Step(
        "rm", RestoreState{std::exchange(*checkpoint, nullptr), 3}, now(), out);
  if (!result.fault.ok()) return result.fault;
  records_.clear();
  Settle("rm", std::move(out));
  return absl::OkStatus();
}

void RecordingCluster::FailOver(absl::Duration downtime,
                                const std::string& queues) {
  const Records records = Commit();
  const std::string text =
      queues.empty() ? context().FindRegistration("rm")->config->text : queues;
  Output unheard;
  context().Step("rm", Unregistration{}, now(), unheard);
  Advance(downtime);
  absl::Status status = Register("rm", text);
  status.Update(TryRestore(records));
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace berth::testing
