#include "cli/http_client.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>
#include <exception>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "admin/json/json.h"
#include "cli/json_view.h"
#include "cli/output.h"
#include "core/limits.h"
#include "store/data_directory.h"
#include "store/token_file.h"

namespace berth {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::seconds kConnectTime(10);
constexpr std::chrono::seconds kAnswerTime(120);
constexpr size_t kAnswerBytes = 2048 * limits::kMiB;

// One connection, whose steps block up to a time limit.
class Exchange {
 public:
  explicit Exchange(HostPort server) : server_(std::move(server)) {}

  absl::Status Connect() {
    const auto endpoints = tcp::resolver(io_).resolve(
        server_.host, std::to_string(server_.port), error_);
    if (!error_) {
      asio::async_connect(
          socket_, endpoints,
          [this](error_code error, const tcp::endpoint&) { error_ = error; });
      Wait(kConnectTime);
    }
    if (!error_) return absl::OkStatus();
    return absl::UnavailableError(absl::StrFormat(
        "no server answers at %s (%s); start one with `berth serve`, or name "
        "one with --server or BERTH_SERVER",
        server_.ToString(), error_.message()));
  }

  absl::StatusOr<JsonReply> Send(const HttpRequest& request) {
    text_ = absl::StrFormat(
        "%s %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n"
        "Content-Length: %d\r\n",
        request.method, request.target, server_.ToString(),
        request.body.size());
    for (const auto& [name, value] : request.headers) {
      absl::StrAppend(&text_, name, ": ", value, "\r\n");
    }
    absl::StrAppend(&text_, "\r\n", request.body);
    parser_.body_limit(kAnswerBytes);

    const auto done = [this](error_code error, size_t) { error_ = error; };
    asio::async_write(socket_, asio::buffer(text_), done);
    Wait(kAnswerTime);
    if (!error_) {
      http::async_read(socket_, buffer_, parser_, done);
      Wait(kAnswerTime);
    }
    if (error_) return NoAnswer(error_.message());

    const int status = static_cast<int>(parser_.get().result_int());
    absl::StatusOr<boost::json::value> body = ParseJson(parser_.get().body());
    if (!body.ok()) {
      return NoAnswer(absl::StrCat("status ", status, " without JSON"));
    }
    return JsonReply{.status = status, .body = *std::move(body)};
  }

  absl::Status NoAnswer(absl::string_view cause) const {
    return absl::UnavailableError(absl::StrFormat(
        "%s gave no proper answer (%s); is it the --http address of a running "
        "Berth?",
        server_.ToString(), cause));
  }

 private:
  void Wait(std::chrono::seconds limit) {
    error_ = asio::error::timed_out;
    io_.restart();
    io_.run_for(limit);
  }

  HostPort server_;
  asio::io_context io_;
  tcp::socket socket_{io_};
  error_code error_;
  std::string text_;
  boost::beast::flat_buffer buffer_;
  http::response_parser<http::string_body> parser_;
};

// `prepare` runs once there is a connection, so that a missing server is not
// reported as a missing token.
absl::StatusOr<JsonReply> Call(
    absl::string_view server,
    absl::FunctionRef<absl::StatusOr<HttpRequest>()> prepare) {
  const absl::StatusOr<HostPort> address = ParseServer(server);
  if (!address.ok()) return address.status();
  try {
    Exchange exchange(*address);
    if (absl::Status fault = exchange.Connect(); !fault.ok()) return fault;
    const absl::StatusOr<HttpRequest> request = prepare();
    if (!request.ok()) return request.status();
    return exchange.Send(*request);
  } catch (const std::exception& error) {
    return absl::UnavailableError(
        absl::StrCat("cannot call ", address->ToString(), ": ", error.what()));
  }
}

}  // namespace

absl::StatusOr<HostPort> ParseServer(absl::string_view text) {
  if (absl::StartsWithIgnoreCase(text, "https://")) {
    return absl::InvalidArgumentError(
        "the server speaks plain HTTP; write http://HOST:PORT");
  }
  const bool url = absl::ConsumePrefix(&text, "http://");
  text = absl::StripSuffix(text, "/");
  absl::StatusOr<HostPort> address = ParseHostPort(text);
  if (!address.ok() && url && !text.empty()) {
    if (auto bare = ParseHostPort(absl::StrCat(text, ":80")); bare.ok()) {
      return bare;
    }
  }
  if (address.ok() && absl::StartsWith(text, ":")) address->host = "127.0.0.1";
  return address;
}

absl::Status JsonReply::Error() const {
  if (status == 200) return absl::OkStatus();
  const std::string message = JsonView(body)["message"].Text();
  return absl::UnknownError(
      message.empty() ? absl::StrCat("the server answered with status ", status)
                      : PrintableLines(message));
}

absl::StatusOr<JsonReply> HttpClient::Get(const std::string& target) const {
  return Call(options_.server,
              [&] { return HttpRequest{.method = "GET", .target = target}; });
}

absl::StatusOr<JsonReply> HttpClient::CallAsAdmin(const std::string& method,
                                                  const std::string& target,
                                                  std::string body) const {
  return Call(options_.server, [&]() -> absl::StatusOr<HttpRequest> {
    const absl::StatusOr<std::string> token = FindToken();
    if (!token.ok()) return token.status();
    return HttpRequest{.method = method,
                       .target = target,
                       .headers = {{"Authorization", "Bearer " + *token}},
                       .body = std::move(body)};
  });
}

absl::StatusOr<std::string> HttpClient::FindToken() const {
  if (!options_.token_file.empty()) return ReadToken(options_.token_file);
  const absl::StatusOr<std::filesystem::path> directory =
      options_.data_dir.empty() ? DataDirectory::Default()
                                : std::filesystem::path(options_.data_dir);
  if (!directory.ok()) return directory.status();
  absl::StatusOr<std::string> token = ReadToken(*directory / kAdminTokenFile);
  if (token.ok()) return token;
  return absl::FailedPreconditionError(
      absl::StrCat(token.status().message(),
                   "; give the server's --data-dir, or a --token-file"));
}

}  // namespace berth
