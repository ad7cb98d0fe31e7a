#include "admin/http/target.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth {
namespace {

using Halves = std::pair<absl::string_view, absl::string_view>;

absl::Status CheckEscapes(absl::string_view text) {
  for (size_t at = text.find('%'); at != absl::string_view::npos;
       at = text.find('%', at + 1)) {
    const absl::string_view escape = text.substr(at, 3);
    if (escape.size() < 3 || !absl::ascii_isxdigit(escape[1]) ||
        !absl::ascii_isxdigit(escape[2])) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the URL has the bad escape ", Quoted(escape), "; write % as %25"));
    }
  }
  return absl::OkStatus();
}

// CheckEscapes() has passed.
std::string Decode(absl::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%') {
      decoded += absl::HexStringToBytes(text.substr(at + 1, 2));
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

}  // namespace

absl::StatusOr<Target> ParseTarget(absl::string_view text) {
  if (absl::Status fault = CheckEscapes(text); !fault.ok()) return fault;
  const Halves halves = absl::StrSplit(text, absl::MaxSplits('?', 1));

  Target target;
  const absl::string_view path =
      absl::StripSuffix(absl::StripPrefix(halves.first, "/"), "/");
  for (const absl::string_view segment : absl::StrSplit(path, '/')) {
    target.segments.push_back(Decode(segment));
  }
  // `/` has no segment, not one that is empty.
  if (path.empty()) target.segments.clear();
  const std::string query = absl::StrReplaceAll(halves.second, {{"+", " "}});
  for (const absl::string_view parameter :
       absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const Halves pair = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    if (!target.query.emplace(Decode(pair.first), Decode(pair.second)).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the parameter ", Quoted(pair.first), " is given more than once"));
    }
  }
  return target;
}

std::string PercentEncode(absl::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || absl::StrContains("-._~", c)) {
      encoded += c;
    } else {
      absl::StrAppendFormat(&encoded, "%%%02X", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string FormatQuery(const Query& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    absl::StrAppend(&text, text.empty() ? "?" : "&", PercentEncode(name), "=",
                    PercentEncode(value));
  }
  return text;
}

}  // namespace berth
