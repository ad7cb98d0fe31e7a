#ifndef BERTH_ADMIN_HTTP_FRAMING_H_
#define BERTH_ADMIN_HTTP_FRAMING_H_

#include <memory>
#include <string>

#include "admin/http/message.h"
#include "admin/http/server.h"

// HTTP/1.1 as bytes, without any I/O. Beast is costly to compile, so this is
// the only part of the server that includes it.

namespace berth {

// What becomes of a connection once a response has gone out.
enum class Afterwards { kKeepAlive, kClose };

// Reads one request, from pieces of any size.
class RequestParser {
 public:
  enum class Progress {
    kIncomplete,
    // Likewise, but the client sends no body before a `100 Continue`. This is
    // said once.
    kAwaitsContinue,
    // request() can be handled, though it may have a `body_fault`.
    kComplete,
    // Answer with refusal(), and close.
    kRefused,
  };

  // `limits` must outlive it.
  explicit RequestParser(const HttpLimits& limits);
  ~RequestParser();

  // Takes what it can use from the front of `unparsed`. Call it again, with
  // more appended, until the request is complete or refused.
  Progress Parse(std::string& unparsed);

  bool has_begun() const;
  HttpRequest& request();
  const HttpResponse& refusal() const { return refusal_; }

  // These two are for a complete request.
  Afterwards afterwards() const;
  bool understands_chunks() const;

 private:
  class Beast;

  Progress Refuse(int status, const std::string& message);

  const HttpLimits& limits_;
  const std::unique_ptr<Beast> beast_;
  bool continued_ = false;
  HttpResponse refusal_;
};

// The status line and the headers, with those that frame the message.
std::string FormatHead(const HttpResponse& response, Afterwards afterwards);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_FRAMING_H_
