#ifndef BERTH_SHIMS_SESSION_REQUEST_LOG_H_
#define BERTH_SHIMS_SESSION_REQUEST_LOG_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "google/protobuf/message_lite.h"
#include "si-proto/shim.pb.h"

namespace berth::client {

// Small enough for the server to work on one while the next is on its way.
inline constexpr size_t kMessageBytes = size_t{256} << 10;

// A serialized SessionRequest with one request, whose field `kind` is `body`.
// Several such, joined, are a SessionRequest too.
std::string EncodeRequest(v1::Request::KindCase kind,
                          const google::protobuf::MessageLite& body);

// The requests and answers that no commit has handled yet, in their order. Each
// connection gets all of them, unchanged. Not thread-safe.
class RequestLog {
 public:
  // For what EncodeRequest() has made. Returns the request's number.
  uint64_t Add(std::string request);
  void AddAnswer(const v1::Answer& answer);

  // A serialized SessionRequest, which is empty if the connection has had all.
  std::string Take();
  // For a new connection.
  void Rewind() { written_ = 0; }
  // Drops what a commit has handled.
  void Trim(uint64_t handled, uint64_t answered);

  bool has_unwritten() const {
    return written_ < entries_.size() || !answers_.empty();
  }
  // The number of the last request.
  uint64_t sent() const { return sent_; }
  size_t bytes() const { return bytes_; }
  // Of the answers at its end that no connection has had.
  size_t answer_bytes() const { return answers_.size(); }

 private:
  struct Entry {
    std::string bytes;
    // One of these is 0.
    uint64_t number = 0;
    uint64_t last_answer = 0;
  };

  void Push(Entry entry);
  void SealAnswers();

  std::deque<Entry> entries_;
  // How many of them the present connection has had.
  size_t written_ = 0;
  uint64_t sent_ = 0;
  size_t bytes_ = 0;
  // A serialized Answers, which follows the entries and may still grow.
  std::string answers_;
  uint64_t last_answer_ = 0;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_REQUEST_LOG_H_
