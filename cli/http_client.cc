#include "cli/http_client.h"

#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>
#include <exception>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "admin/http/message.h"
#include "admin/http/transport.h"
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
  Exchange(HostPort server, const TlsContext& tls)
      : server_(std::move(server)), transport_(tcp::socket(io_), tls) {}

  absl::Status Connect() {
    const auto endpoints = tcp::resolver(io_).resolve(
        server_.host, std::to_string(server_.port), error_);
    if (!error_) {
      error_ = asio::error::timed_out;
      asio::async_connect(
          transport_.socket(), endpoints,
          [this](error_code error, const tcp::endpoint&) { error_ = error; });
      Wait(kConnectTime);
    }
    if (!error_) return Handshake();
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

    for (size_t sent = 0; !error_ && sent < text_.size(); sent += moved_) {
      transport_.WriteSome({asio::buffer(text_) + sent}, Note());
      Wait(kAnswerTime);
    }
    if (!error_) ReadAnswer();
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
  absl::Status Handshake() {
    error_ = asio::error::timed_out;
    transport_.Connect(server_.host,
                       [this](error_code error) { error_ = error; });
    Wait(kConnectTime);
    if (!error_) return absl::OkStatus();
    const std::string fault = transport_.CertificateFault();
    if (fault.empty()) {
      return absl::UnavailableError(absl::StrFormat(
          "cannot speak TLS with %s (%s); was it started with --tls-cert?",
          server_.ToString(), error_.message()));
    }
    return absl::UnavailableError(absl::StrFormat(
        "the certificate of %s is not trusted (%s); it must name that host, "
        "and come from an authority of --ca or of the system",
        server_.ToString(), fault));
  }

  void ReadAnswer() {
    parser_.eager(true);
    std::string unparsed;
    while (!error_ && !parser_.is_done()) {
      transport_.ReadSome(asio::buffer(piece_), Note());
      Wait(kAnswerTime);
      if (error_ == asio::error::eof && parser_.got_some()) {
        return parser_.put_eof(error_);
      }
      unparsed.append(piece_.data(), moved_);
      while (!error_ && !unparsed.empty() && !parser_.is_done()) {
        unparsed.erase(0, parser_.put(asio::buffer(unparsed), error_));
      }
      if (error_ == http::error::need_more) error_ = {};
    }
  }

  // Keeps the result of one read or write, which until then is a timeout.
  Transport::Done Note() {
    error_ = asio::error::timed_out;
    moved_ = 0;
    return [this](error_code error, size_t bytes) {
      error_ = error;
      moved_ = bytes;
    };
  }

  void Wait(std::chrono::seconds limit) {
    io_.restart();
    io_.run_for(limit);
  }

  HostPort server_;
  asio::io_context io_;
  Transport transport_;
  error_code error_;
  size_t moved_ = 0;
  std::string text_;
  std::array<char, 65536> piece_;
  http::response_parser<http::string_body> parser_;
};

// Null for plain HTTP.
absl::StatusOr<TlsContext> ChooseTls(const ServerOptions& options) {
  if (options.ca.empty()) {
    if (!absl::StartsWith(options.server, "https://")) return TlsContext();
  } else if (absl::StartsWith(options.server, "http://")) {
    return absl::InvalidArgumentError(
        "--ca is for a server that speaks TLS; write https://HOST:PORT");
  }
  return LoadClientTls(options.ca);
}

// `prepare` runs once there is a connection, so that a missing server is not
// reported as a missing token.
absl::StatusOr<JsonReply> Call(
    const ServerOptions& options,
    absl::FunctionRef<absl::StatusOr<HttpRequest>()> prepare) {
  const absl::StatusOr<HostPort> address = ParseServer(options.server);
  if (!address.ok()) return address.status();
  const absl::StatusOr<TlsContext> tls = ChooseTls(options);
  if (!tls.ok()) return tls.status();
  try {
    Exchange exchange(*address, *tls);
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
  const bool secure = absl::ConsumePrefix(&text, "https://");
  const bool url = secure || absl::ConsumePrefix(&text, "http://");
  text = absl::StripSuffix(text, "/");
  absl::StatusOr<HostPort> address = ParseHostPort(text);
  if (!address.ok() && url && !text.empty()) {
    if (auto bare = ParseHostPort(absl::StrCat(text, secure ? ":443" : ":80"));
        bare.ok()) {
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
  absl::StatusOr<JsonReply> reply = Call(
      options_, [&] { return HttpRequest{.method = "GET", .target = target}; });
  if (reply.ok() && reply->status == 401) return CallAsAdmin("GET", target);
  return reply;
}

absl::StatusOr<boost::json::value> HttpClient::Fetch(
    const std::string& target) const {
  absl::StatusOr<JsonReply> reply = Get(target);
  if (!reply.ok()) return reply.status();
  if (absl::Status fault = reply->Error(); !fault.ok()) return fault;
  return std::move(reply->body);
}

absl::StatusOr<JsonReply> HttpClient::CallAsAdmin(const std::string& method,
                                                  const std::string& target,
                                                  std::string body) const {
  return Call(options_, [&]() -> absl::StatusOr<HttpRequest> {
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
      DataDirectory::Locate(options_.data_dir);
  if (!directory.ok()) return directory.status();
  absl::StatusOr<std::string> token = ReadToken(*directory / kAdminTokenFile);
  if (token.ok()) return token;
  return absl::FailedPreconditionError(
      absl::StrCat(token.status().message(),
                   "; give the server's --data-dir, or a --token-file"));
}

}  // namespace berth
