#include "shims/session/request_log.h"

#include <utility>

#include "google/protobuf/io/coded_stream.h"

namespace berth::client {
namespace {

// Messages are joined by concatenation, so this is all of the encoding that is
// done by hand: the start of a field that holds a message.
void AppendFieldStart(std::string& out, int field, size_t size) {
  constexpr int kLengthDelimited = 2;
  static_assert(v1::Request::kRestoreFieldNumber < 16, "a tag is one byte");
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

// The caller appends a body of that size.
std::string StartRequest(v1::Request::KindCase kind, size_t size) {
  constexpr size_t kEnvelopeBytes = 12;
  std::string out;
  out.reserve(kEnvelopeBytes + size);
  AppendFieldStart(
      out, v1::SessionRequest::kRequestsFieldNumber,
      1 + google::protobuf::io::CodedOutputStream::VarintSize64(size) + size);
  AppendFieldStart(out, kind, size);
  return out;
}

}  // namespace

std::string EncodeRequest(v1::Request::KindCase kind,
                          const google::protobuf::MessageLite& body) {
  const size_t size = body.ByteSizeLong();
  std::string out = StartRequest(kind, size);
  AppendBody(out, body, size);
  return out;
}

uint64_t RequestLog::Add(std::string request) {
  SealAnswers();
  Push({.bytes = std::move(request), .number = ++sent_});
  return sent_;
}

void RequestLog::AddAnswer(const v1::Answer& answer) {
  const size_t size = answer.ByteSizeLong();
  AppendFieldStart(answers_, v1::Answers::kAnswersFieldNumber, size);
  AppendBody(answers_, answer, size);
  last_answer_ = answer.id();
  if (answers_.size() >= kMessageBytes) SealAnswers();
}

std::string RequestLog::Take() {
  SealAnswers();
  std::string message;
  for (; written_ < entries_.size(); ++written_) {
    const std::string& next = entries_[written_].bytes;
    if (!message.empty() && message.size() + next.size() > kMessageBytes) break;
    message += next;
  }
  return message;
}

void RequestLog::Trim(uint64_t handled, uint64_t answered) {
  for (; written_ > 0 && entries_.front().number <= handled &&
         entries_.front().last_answer <= answered;
       --written_) {
    bytes_ -= sizeof(Entry) + entries_.front().bytes.size();
    entries_.pop_front();
  }
}

void RequestLog::Push(Entry entry) {
  bytes_ += sizeof(Entry) + entry.bytes.size();
  entries_.push_back(std::move(entry));
}

void RequestLog::SealAnswers() {
  if (answers_.empty()) return;
  Push(
      {.bytes = StartRequest(v1::Request::kAnswers, answers_.size()) + answers_,
       .last_answer = last_answer_});
  answers_.clear();
}

}  // namespace berth::client
