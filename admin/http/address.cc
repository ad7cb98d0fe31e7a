#include "admin/http/address.h"

#include <algorithm>
#include <boost/url/ipv4_address.hpp>
#include <boost/url/ipv6_address.hpp>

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

// Boost.URL 1.81's parse_authority() will not do. It refuses a name such as
// 10.0.0.1.example.com and the zone of an IPv6 address, and it reads the port
// 99999 as 34463.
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
  const auto v4 = boost::urls::parse_ipv4_address({host.data(), host.size()});
  const auto v6 = boost::urls::parse_ipv6_address({host.data(), host.size()});
  return absl::EqualsIgnoreCase(host, "localhost") ||
         (v4 && v4->is_loopback()) || (v6 && v6->is_loopback());
}

}  // namespace berth
