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
#include "store/data_directory.h"

namespace berth {
namespace {

// Reads `HOST` or `HOST:PORT`.
absl::StatusOr<HostPort> ParseAuthority(absl::string_view text) {
  absl::StatusOr<HostPort> parsed = ParseHostPort(text);
  return parsed.ok() ? parsed : ParseHostPort(absl::StrCat(text, ":80"));
}

// Nothing if the request has no bearer token.
std::optional<absl::string_view> TokenOf(const HttpRequest& request) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view value = FindHeader(request.headers, "Authorization");
  if (!absl::StartsWithIgnoreCase(value, kScheme)) return std::nullopt;
  return absl::StripAsciiWhitespace(value.substr(kScheme.size()));
}

// The time taken tells nothing of the secret but its length.
bool EqualsSecret(absl::string_view given, absl::string_view secret) {
  return !secret.empty() && given.size() == secret.size() &&
         CRYPTO_memcmp(given.data(), secret.data(), secret.size()) == 0;
}

}  // namespace

Caller Identify(const AccessPolicy& policy, const HttpRequest& request) {
  // A browser offers its certificate for any page that calls the server, and
  // then names that page's origin.
  if (!request.certificate.empty() &&
      FindHeader(request.headers, "Origin").empty())
    return {Caller::Role::kAdmin, request.certificate};
  const absl::string_view token = TokenOf(request).value_or("");
  if (EqualsSecret(token, policy.admin_token))
    return {Caller::Role::kAdmin, kAdminTokenFile};
  if (EqualsSecret(token, policy.client_token))
    return {Caller::Role::kWorkload, kClientTokenFile};
  std::string name =
      token.empty() || !policy.name_of_token ? "" : policy.name_of_token(token);
  return {name.empty() ? Caller::Role::kNone : Caller::Role::kAdmin, name};
}

std::optional<HttpResponse> RefuseHost(const AccessPolicy& policy,
                                       absl::string_view host) {
  // A browser always names the host; a script on HTTP/1.0 need not.
  if (!policy.loopback_only || host.empty()) return std::nullopt;
  const absl::StatusOr<HostPort> parsed = ParseAuthority(host);
  const auto is_allowed = [&](const std::string& name) {
    return absl::EqualsIgnoreCase(ParseAuthority(name)->host, parsed->host);
  };
  if (parsed.ok() && (IsLoopback(parsed->host) ||
                      std::ranges::any_of(policy.allowed_hosts, is_allowed)))
    return std::nullopt;
  return ErrorResponse(
      403, absl::StrCat("this server listens on loopback and refuses the Host ",
                        Quoted(host),
                        "; use localhost, 127.0.0.1 or [::1], or start it with "
                        "--allow-host"));
}

std::optional<HttpResponse> RefuseToken(const AccessPolicy& policy,
                                        RouteAccess access,
                                        const HttpRequest& request) {
  const bool is_read =
      access == RouteAccess::kRead || access == RouteAccess::kWorkloadRead;
  if (access == RouteAccess::kPublic || (is_read && !policy.private_reads)) {
    return std::nullopt;
  }
  const Caller::Role role = Identify(policy, request).role;
  if (role == Caller::Role::kAdmin) return std::nullopt;
  const bool for_workloads =
      access == RouteAccess::kWorkload || access == RouteAccess::kWorkloadRead;
  if (role == Caller::Role::kWorkload) {
    if (for_workloads) return std::nullopt;
    return ErrorResponse(403,
                         "client.token is only for the calls of workloads; "
                         "this route needs the token in admin.token");
  }
  HttpResponse refusal = ErrorResponse(
      401,
      absl::StrCat(TokenOf(request).has_value()
                       ? "the token is not the one"
                       : "this route needs \"Authorization: Bearer "
                         "TOKEN\", with the token",
                   " in admin.token", for_workloads ? " or client.token" : "",
                   " of the server's data directory"));
  refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
  return refusal;
}

bool HasToken(const AccessPolicy& policy, const HttpRequest& request) {
  return Identify(policy, request).role != Caller::Role::kNone;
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

absl::Status CheckHostName(absl::string_view text) {
  if (!text.empty() && text.find_first_of("*/") == text.npos &&
      !ParseHostPort(text).ok() && ParseAuthority(text).ok())
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(text),
                   " is not a name such as berth.example.com, which has no "
                   "scheme, port or wildcard"));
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
