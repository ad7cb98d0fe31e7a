#ifndef BERTH_ADMIN_HTTP_MESSAGE_H_
#define BERTH_ADMIN_HTTP_MESSAGE_H_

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
  // Not OK if the body is past the limit, and so was dropped.
  absl::Status body_fault;
};

struct HttpResponse {
  int status = 200;
  // Without those that frame the message, which the server adds.
  HttpHeaders headers;
  std::string body;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_MESSAGE_H_
