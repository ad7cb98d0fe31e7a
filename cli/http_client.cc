#include "cli/http_client.h"

#include <curl/curl.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "admin/http/tls.h"
#include "admin/json/json.h"
#include "cli/json_view.h"
#include "cli/output.h"
#include "core/limits.h"
#include "core/text.h"
#include "store/data_directory.h"
#include "store/token_file.h"

namespace berth {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kSilentSeconds = 120;
constexpr size_t kAnswerBytes = 2048 * limits::kMiB;

size_t KeepAnswer(char* bytes, size_t /*one*/, size_t count, void* answer) {
  auto& text = *static_cast<std::string*>(answer);
  if (text.size() + count > kAnswerBytes) return 0;
  text.append(bytes, count);
  return count;
}

absl::Status NoAnswer(const std::string& server, absl::string_view cause) {
  return absl::UnavailableError(
      absl::StrFormat("%s gave no proper answer (%s); is it the --http address "
                      "of a running Berth?",
                      server, cause));
}

absl::Status CallFailure(CURL* curl, CURLcode code, const std::string& server,
                         const std::string& cause) {
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    return absl::UnavailableError(absl::StrFormat(
        "the certificate of %s is not trusted (%s); it must name that host, "
        "and come from an authority of --ca or of the system",
        server, cause));
  }
  if (code == CURLE_SSL_CONNECT_ERROR) {
    return absl::UnavailableError(absl::StrFormat(
        "cannot speak TLS with %s (%s); was it started with --tls-cert?",
        server, cause));
  }
  long sent = 0;
  long error = 0;
  curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);
  if (sent > 0) return NoAnswer(server, cause);
  return absl::UnavailableError(absl::StrFormat(
      "no server answers at %s (%s); start one with `berth serve`, or name "
      "one with --server or BERTH_SERVER",
      server, error != 0 ? std::strerror(static_cast<int>(error)) : cause));
}

absl::StatusOr<JsonReply> Call(const ServerOptions& options,
                               const std::string& method,
                               const std::string& target,
                               const std::string& token = "",
                               const std::string& body = "") {
  const absl::StatusOr<HostPort> address = ParseServer(options.server);
  if (!address.ok()) return address.status();
  const std::string server = address->ToString();
  const bool own_ca = !options.ca.empty();
  const bool certified = !options.certificate.empty();
  if ((own_ca || certified) && absl::StartsWith(options.server, "http://")) {
    return absl::InvalidArgumentError(absl::StrCat(
        own_ca ? "--ca" : "--cert",
        " is for a server that speaks TLS; write https://HOST:PORT"));
  }
  const bool tls =
      own_ca || certified || absl::StartsWith(options.server, "https://");
  // libcurl does not say what is wrong with these files.
  if (absl::Status fault =
          certified ? LoadServerTls(options.certificate, options.key).status()
                    : absl::OkStatus();
      !fault.ok())
    return fault;

  [[maybe_unused]] static const CURLcode once =
      curl_global_init(CURL_GLOBAL_DEFAULT);
  char cause[CURL_ERROR_SIZE] = "";
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(),
                                                    curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set(CURLOPT_URL, absl::StrCat(tls ? "https://" : "http://", server).c_str());
  set(CURLOPT_REQUEST_TARGET, target.c_str());
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  // A proxy from the environment would see the token, and cannot reach
  // loopback.
  set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  // These variables move the system's authorities, but libcurl ignores them.
  if (const char* file =
          own_ca ? options.ca.c_str() : std::getenv("SSL_CERT_FILE"))
    set(CURLOPT_CAINFO, file);
  if (const char* folder = std::getenv("SSL_CERT_DIR"); folder || own_ca)
    set(CURLOPT_CAPATH, own_ca ? nullptr : folder);
  if (certified) {
    set(CURLOPT_SSLCERT, options.certificate.c_str());
    set(CURLOPT_SSLKEY, options.key.c_str());
  }
  if (!token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  // Otherwise libcurl calls the body a form.
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type:"), curl_slist_free_all);
  set(CURLOPT_HTTPHEADER, headers.get());
  if (method != "GET") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set(CURLOPT_POSTFIELDS, body.data());
  }
  std::string answer;
  set(CURLOPT_WRITEFUNCTION, KeepAnswer);
  set(CURLOPT_WRITEDATA, &answer);
  set(CURLOPT_ERRORBUFFER, cause);

  const CURLcode code = curl_easy_perform(curl.get());
  if (code == CURLE_SSL_CACERT_BADFILE) {
    // libcurl does not say what is wrong with the file.
    if (const auto loaded = LoadClientTls(options.ca); !loaded.ok())
      return loaded.status();
  }
  if (code != CURLE_OK)
    return CallFailure(curl.get(), code, server, Printable(cause));
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  absl::StatusOr<boost::json::value> json = ParseJson(answer);
  if (!json.ok())
    return NoAnswer(server, absl::StrCat("status ", status, " without JSON"));
  return JsonReply{.status = static_cast<int>(status),
                   .body = *std::move(json)};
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
  absl::StatusOr<JsonReply> reply = Call(options_, "GET", target);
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

absl::StatusOr<JsonReply> HttpClient::CallAsAdmin(
    const std::string& method, const std::string& target,
    const std::string& body) const {
  if (!options_.certificate.empty())
    return Call(options_, method, target, "", body);
  const absl::StatusOr<std::string> token = FindToken();
  if (token.ok()) return Call(options_, method, target, *token, body);
  // A missing server must not be reported as a missing token.
  const absl::Status server = Call(options_, "GET", "/ws/v1/clusters").status();
  return server.ok() ? token.status() : server;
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
