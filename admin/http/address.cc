#include "admin/http/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth {
namespace {

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
}

bool IsIpv6Character(char c) {
  return IsNameCharacter(c) || c == ':' || c == '%';
}

}  // namespace

std::string HostPort::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

absl::StatusOr<HostPort> ParseHostPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  absl::string_view host = text.substr(0, colon);
  const bool bracketed = absl::StartsWith(host, "[") &&
                         absl::ConsumeSuffix(&host, "]") &&
                         absl::ConsumePrefix(&host, "[");
  if (colon == absl::string_view::npos ||
      !std::ranges::all_of(host,
                           bracketed ? IsIpv6Character : IsNameCharacter)) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quoted(text), " is not HOST:PORT, as in 127.0.0.1:9080 or [::1]:9080"));
  }
  const absl::string_view digits = text.substr(colon + 1);
  uint32_t port = 0;
  if (!std::ranges::all_of(digits, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(digits, &port) || port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the port of ", Quoted(text), " is not a number from 0 to 65535"));
  }
  return HostPort{.host = host.empty() ? "0.0.0.0" : std::string(host),
                  .port = static_cast<uint16_t>(port)};
}

bool IsLoopback(absl::string_view host) {
  if (absl::EqualsIgnoreCase(host, "localhost")) return true;
  const std::string text(host);
  if (in_addr v4{}; inet_pton(AF_INET, text.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  in6_addr v6{};
  return inet_pton(AF_INET6, text.c_str(), &v6) == 1 &&
         IN6_IS_ADDR_LOOPBACK(&v6);
}

}  // namespace berth
