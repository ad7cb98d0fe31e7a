#include "admin/http/framing.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <cstddef>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "admin/http/responses.h"
#include "core/limits.h"

namespace berth {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;

std::string FormatBytes(size_t bytes) {
  if (bytes % limits::kMiB == 0) {
    return absl::StrCat(bytes / limits::kMiB, " MiB");
  }
  return absl::StrCat(bytes / limits::kKiB, " KiB");
}

}  // namespace

// Parses straight into an HttpRequest. Beast's own message would reserve all
// that Content-Length promises, and throws on a header of 64 KiB.
class RequestParser::Beast final : public http::basic_parser<true> {
 public:
  HttpRequest request;
  // 11 for HTTP/1.1.
  int version = 0;

 private:
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb, Text method, Text target, int its_version,
                       error_code&) override {
    request.method = method;
    request.target = target;
    version = its_version;
  }
  void on_field_impl(http::field, Text name, Text value, error_code&) override {
    request.headers.emplace_back(name, value);
  }
  size_t on_body_impl(Text piece, error_code&) override {
    request.body.append(piece.data(), piece.size());
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text piece, error_code& error) override {
    return on_body_impl(piece, error);
  }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&,
                         error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

RequestParser::RequestParser(const HttpLimits& limits)
    : limits_(limits), beast_(std::make_unique<Beast>()) {
  beast_->header_limit(limits.head_bytes);
  beast_->body_limit(limits.body_bytes);
}

RequestParser::~RequestParser() = default;

RequestParser::Progress RequestParser::Parse(std::string& unparsed) {
  error_code error;
  size_t used = 0;
  while (!error && used < unparsed.size() && !beast_->is_done()) {
    used += beast_->put(boost::asio::buffer(unparsed) + used, error);
  }
  unparsed.erase(0, used);

  if (error == http::error::body_limit) {
    request().body.clear();
    request().body_fault = absl::ResourceExhaustedError(absl::StrCat(
        "the body is past the limit of ", FormatBytes(limits_.body_bytes)));
    return Progress::kComplete;
  }
  if (error && error != http::error::need_more &&
      error != http::error::header_limit) {
    return Refuse(400,
                  absl::StrCat("this is not plain HTTP: ", error.message()));
  }
  if (beast_->is_done()) return Progress::kComplete;
  if (error == http::error::header_limit ||
      unparsed.size() > limits_.head_bytes) {
    return Refuse(431,
                  absl::StrCat("the URL and headers are past the limit of ",
                               FormatBytes(limits_.head_bytes)));
  }
  if (!continued_ && beast_->is_header_done() &&
      absl::EqualsIgnoreCase(FindHeader(request().headers, "Expect"),
                             "100-continue")) {
    continued_ = true;
    return Progress::kAwaitsContinue;
  }
  return Progress::kIncomplete;
}

RequestParser::Progress RequestParser::Refuse(int status,
                                              const std::string& message) {
  refusal_ = ErrorResponse(status, message);
  return Progress::kRefused;
}

bool RequestParser::has_begun() const { return beast_->got_some(); }

HttpRequest& RequestParser::request() { return beast_->request; }

Afterwards RequestParser::afterwards() const {
  // The rest of a body that was dropped would be read as the next request.
  return beast_->request.body_fault.ok() && beast_->keep_alive()
             ? Afterwards::kKeepAlive
             : Afterwards::kClose;
}

bool RequestParser::understands_chunks() const { return beast_->version >= 11; }

std::string FormatHead(const HttpResponse& response, Afterwards afterwards) {
  std::string head = absl::StrFormat(
      "HTTP/1.1 %d %s\r\nDate: %s\r\nConnection: %s\r\n", response.status,
      std::string(http::obsolete_reason(http::int_to_status(response.status))),
      absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(),
                       absl::UTCTimeZone()),
      afterwards == Afterwards::kClose ? "close" : "keep-alive");
  if (response.status != 204 && response.stream == nullptr) {
    absl::StrAppend(&head, "Content-Length: ", response.body.size(), "\r\n");
  }
  for (const auto& [name, value] : response.headers) {
    absl::StrAppend(&head, name, ": ", value, "\r\n");
  }
  return head + "\r\n";
}

}  // namespace berth
