#ifndef BERTH_ADMIN_HTTP_MESSAGE_H_
#define BERTH_ADMIN_HTTP_MESSAGE_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace berth {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

// The value of the first header called `name`, in any case; else empty.
absl::string_view FindHeader(const HttpHeaders& headers,
                             absl::string_view name);

struct HttpRequest {
  std::string method;
  // The path and the query, still percent-encoded.
  std::string target;
  HttpHeaders headers;
  std::string body;
  // Not OK if the body is past a limit, and so was dropped.
  absl::Status body_fault;
  // Whether it has a body and no valid token.
  bool anonymous_body = false;
  // The client's IP address, without the port.
  std::string peer;
  // The subject of its certificate, if it has shown one that the server trusts.
  std::string certificate;
  // False if too many others wait already. The response may then wait for work
  // such as a commit, but not for news, and the server refuses a stream.
  bool may_wait = true;
  // Whether its client has gone, so that a long read may as well stop.
  std::function<bool()> is_abandoned = [] { return false; };
};

inline absl::Status Abandoned() {
  return absl::UnavailableError(
      "the client has closed its side of the connection");
}

// A body that is made while it is sent, and holds no thread in between. The
// server flushes each chunk and compresses none. It destroys the stream, on any
// thread, once that has ended, the client has left or has taken nothing for
// HttpLimits::stream_patience, or the server stops.
class HttpStream {
 public:
  virtual ~HttpStream() = default;

  // Called at most once, before any Next(). `wake` says that Next() may have
  // more. It never waits, is cheap to repeat, and may be called on any thread
  // and at any time, even after the stream and the server are gone.
  virtual void Start(std::function<void()> wake) = 0;

  // The next chunk; an empty one if there is none before the next `wake`; or
  // nullopt to end the response. It is called again once a chunk is sent, and
  // after a `wake` that came during or since a call that gave none. It runs on
  // a worker, one call at a time, and so may call ClusterAdmin, but must not
  // wait for news.
  virtual std::optional<std::string> Next() = 0;
};

struct HttpResponse;

// Ends the wait for a response. `make` runs on a worker, unless the server has
// stopped. It never waits, and may be called on any thread, even after the
// server is gone.
using HttpResume = std::function<void(std::function<HttpResponse()> make)>;

struct HttpResponse {
  int status = 200;
  // Without those that frame the message, which the server adds.
  HttpHeaders headers;
  std::string body;
  // If set, it is the body, and `body` must be empty.
  std::shared_ptr<HttpStream> stream;
  // If set, it gives the body piece by piece, and from then on an empty text.
  // It runs on a worker whenever the client has taken the last piece, and must
  // not wait for news.
  std::function<std::string()> pieces;
  // If set, all the rest is ignored, and the connection waits without a thread.
  // The server calls it at once, and it sees that its argument is called once.
  std::function<void(HttpResume)> later;
  // For the audit trail, of a route that changes things: what it has done.
  // Empty if it has changed nothing. If absent, the method and target say it.
  std::optional<std::string> change;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_MESSAGE_H_
