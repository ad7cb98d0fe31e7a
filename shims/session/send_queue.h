#ifndef BERTH_SHIMS_SESSION_SEND_QUEUE_H_
#define BERTH_SHIMS_SESSION_SEND_QUEUE_H_

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "shims/ledger/request_sink.h"
#include "si-proto/shim.pb.h"

namespace berth::client {

// What waits to be written to one connection, packed into few SessionRequests.
// Requests keep their order. While they are held back, answers overtake them.
// Not thread-safe.
class SendQueue final : public RequestSink {
 public:
  // Forgets everything. Until StartTaking(), Add() drops what it gets.
  void Reset();
  void StartTaking() { taking_ = true; }

  void Add(v1::Request::KindCase kind,
           const google::protobuf::MessageLite& body) override;
  // The same, whether or not requests are being taken.
  void Push(v1::Request::KindCase kind,
            const google::protobuf::MessageLite& body);
  void AddAnswer(const v1::Answer& answer);

  void AwaitApplications(const std::vector<std::string>& ids) override;
  void NoteAnswers(const si::v1::ApplicationResponse& response);
  bool awaits_applications() const { return !awaited_.empty(); }

  // While a proposal is delivered, the requests that it causes must wait for
  // its answer.
  void HoldForAnswer(bool hold);

  // A serialized SessionRequest, which is empty if nothing is ready.
  std::string Take();
  bool ready() const { return !ready_.empty() || !answers_.empty(); }
  size_t bytes() const { return bytes_; }
  size_t answer_bytes() const { return answers_.size(); }

 private:
  using Messages = std::deque<std::string>;

  bool holds() const { return for_answer_ || awaits_applications(); }
  // Starts a Request with a body of that size. The caller appends the body.
  std::string& Begin(Messages& messages, v1::Request::KindCase kind,
                     size_t size);
  void SealAnswers();
  void ReleaseIfFree();

  bool taking_ = false;
  bool for_answer_ = false;
  // How many applications have each id.
  absl::flat_hash_map<std::string, int> awaited_;
  Messages ready_;
  Messages held_;
  // A serialized Answers, which follows `ready_`.
  std::string answers_;
  size_t bytes_ = 0;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_SEND_QUEUE_H_
