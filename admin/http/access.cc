#include "admin/http/access.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "admin/http/address.h"
#include "admin/http/responses.h"
#include "core/text.h"
#include "openssl/crypto.h"

namespace berth {
namespace {

// Reads `HOST` or `HOST:PORT`.
absl::StatusOr<HostPort> ParseAuthority(absl::string_view text) {
  absl::StatusOr<HostPort> parsed = ParseHostPort(text);
  return parsed.ok() ? parsed : ParseHostPort(absl::StrCat(text, ":80"));
}

// The time taken tells nothing of the secret but its length.
bool EqualsSecret(absl::string_view given, absl::string_view secret) {
  return !secret.empty() && given.size() == secret.size() &&
         CRYPTO_memcmp(given.data(), secret.data(), secret.size()) == 0;
}

}  // namespace

std::optional<HttpResponse> RefuseHost(const AccessPolicy& policy,
                                       absl::string_view host) {
  // A browser always names the host; a script on HTTP/1.0 need not.
  if (!policy.loopback_only || host.empty()) return std::nullopt;
  const absl::StatusOr<HostPort> parsed = ParseAuthority(host);
  if (parsed.ok() && IsLoopback(parsed->host)) return std::nullopt;
  return ErrorResponse(
      403, absl::StrCat("this server listens on loopback and refuses the Host ",
                        Quoted(host), "; use localhost, 127.0.0.1 or [::1]"));
}

std::optional<HttpResponse> RefuseToken(const AccessPolicy& policy,
                                        RouteAccess access,
                                        const HttpRequest& request) {
  const bool is_read =
      access == RouteAccess::kRead || access == RouteAccess::kWorkloadRead;
  if (access == RouteAccess::kPublic || (is_read && !policy.private_reads)) {
    return std::nullopt;
  }
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view value = FindHeader(request.headers, "Authorization");
  const bool has_token = absl::StartsWithIgnoreCase(value, kScheme);
  const absl::string_view token =
      has_token ? absl::StripAsciiWhitespace(value.substr(kScheme.size())) : "";
  if (EqualsSecret(token, policy.admin_token)) return std::nullopt;
  const bool for_workloads =
      access == RouteAccess::kWorkload || access == RouteAccess::kWorkloadRead;
  if (EqualsSecret(token, policy.client_token)) {
    if (for_workloads) return std::nullopt;
    return ErrorResponse(403,
                         "client.token is only for the calls of workloads; "
                         "this route needs the token in admin.token");
  }
  HttpResponse refusal = ErrorResponse(
      401,
      absl::StrCat(has_token ? "the token is not the one"
                             : "this route needs \"Authorization: Bearer "
                               "TOKEN\", with the token",
                   " in admin.token", for_workloads ? " or client.token" : "",
                   " of the server's data directory"));
  refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
  return refusal;
}

bool HasToken(const AccessPolicy& policy, const HttpRequest& request) {
  return !RefuseToken(policy, RouteAccess::kWorkload, request).has_value();
}

void AllowOrigin(const AccessPolicy& policy, const HttpRequest& request,
                 absl::string_view methods, HttpResponse& response) {
  if (policy.cors_origins.empty()) return;
  response.headers.emplace_back("Vary", "Origin");
  const absl::string_view origin = FindHeader(request.headers, "Origin");
  if (std::ranges::none_of(policy.cors_origins, [&](const std::string& named) {
        return absl::EqualsIgnoreCase(named, origin);
      })) {
    return;
  }
  response.headers.emplace_back("Access-Control-Allow-Origin", origin);
  response.headers.emplace_back("Access-Control-Allow-Methods", methods);
  response.headers.emplace_back(
      "Access-Control-Allow-Headers",
      absl::StrCat("X-Requested-With,Content-Type,Accept,Origin",
                   policy.private_reads ? ",Authorization" : ""));
}

absl::Status CheckOrigin(absl::string_view text) {
  absl::string_view rest = text;
  if ((absl::ConsumePrefix(&rest, "http://") ||
       absl::ConsumePrefix(&rest, "https://")) &&
      !rest.empty() && ParseAuthority(rest).ok()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(text),
                   " is not an origin such as https://ui.example.com:8443, "
                   "which has no path, wildcard or final slash"));
}

}  // namespace berth
