#include "shims/session/send_queue.h"

#include <google/protobuf/io/coded_stream.h>

#include <cstdint>
#include <utility>

namespace berth::client {
namespace {

// Small enough for the server to work on one while the next is on its way.
constexpr size_t kMessageBytes = size_t{256} << 10;

// Messages are joined by concatenation, so this is all of the encoding that is
// done by hand: the start of a field that holds a message.
void AppendFieldStart(std::string& out, int field, size_t size) {
  constexpr int kLengthDelimited = 2;
  out.push_back(static_cast<char>(field << 3 | kLengthDelimited));
  for (; size >= 0x80; size >>= 7)
    out.push_back(static_cast<char>(size | 0x80));
  out.push_back(static_cast<char>(size));
}

// After ByteSizeLong(), which gave `size`.
void AppendBody(std::string& out, const google::protobuf::MessageLite& body,
                size_t size) {
  const size_t start = out.size();
  out.resize(start + size);
  body.SerializeWithCachedSizesToArray(
      reinterpret_cast<uint8_t*>(out.data() + start));
}

}  // namespace

void SendQueue::Reset() { *this = SendQueue(); }

void SendQueue::Add(v1::Request::KindCase kind,
                    const google::protobuf::MessageLite& body) {
  if (taking_) Push(kind, body);
}

void SendQueue::Push(v1::Request::KindCase kind,
                     const google::protobuf::MessageLite& body) {
  if (!holds()) SealAnswers();
  const size_t size = body.ByteSizeLong();
  AppendBody(Begin(holds() ? held_ : ready_, kind, size), body, size);
}

void SendQueue::AddAnswer(const v1::Answer& answer) {
  const size_t size = answer.ByteSizeLong();
  AppendFieldStart(answers_, v1::Answers::kAnswersFieldNumber, size);
  AppendBody(answers_, answer, size);
  if (answers_.size() >= kMessageBytes) SealAnswers();
}

void SendQueue::AwaitApplications(const std::vector<std::string>& ids) {
  for (const std::string& id : ids) ++awaited_[id];
}

void SendQueue::NoteAnswers(const si::v1::ApplicationResponse& response) {
  if (awaited_.empty()) return;
  const auto note = [this](const std::string& id) {
    const auto found = awaited_.find(id);
    if (found != awaited_.end() && --found->second == 0) awaited_.erase(found);
  };
  for (const auto& entry : response.accepted()) note(entry.applicationid());
  for (const auto& entry : response.rejected()) note(entry.applicationid());
  ReleaseIfFree();
}

void SendQueue::HoldForAnswer(bool hold) {
  for_answer_ = hold;
  ReleaseIfFree();
}

std::string SendQueue::Take() {
  SealAnswers();
  if (ready_.empty()) return "";
  std::string message = std::move(ready_.front());
  ready_.pop_front();
  while (!ready_.empty() &&
         message.size() + ready_.front().size() <= kMessageBytes) {
    message += ready_.front();
    ready_.pop_front();
  }
  bytes_ -= message.size();
  return message;
}

std::string& SendQueue::Begin(Messages& messages, v1::Request::KindCase kind,
                              size_t size) {
  if (messages.empty() || messages.back().size() + size > kMessageBytes)
    messages.emplace_back();
  std::string& out = messages.back();
  const size_t before = out.size();
  AppendFieldStart(
      out, v1::SessionRequest::kRequestsFieldNumber,
      1 + google::protobuf::io::CodedOutputStream::VarintSize64(size) + size);
  AppendFieldStart(out, kind, size);
  bytes_ += out.size() - before + size;
  return out;
}

void SendQueue::SealAnswers() {
  if (answers_.empty()) return;
  Begin(ready_, v1::Request::kAnswers, answers_.size()) += answers_;
  answers_.clear();
}

void SendQueue::ReleaseIfFree() {
  if (holds() || held_.empty()) return;
  SealAnswers();
  for (std::string& message : held_) ready_.push_back(std::move(message));
  held_.clear();
}

}  // namespace berth::client
