#include "admin/http/target.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/text.h"

namespace berth {

absl::StatusOr<Target> ParseTarget(absl::string_view text) {
  namespace urls = boost::urls;
  const bool is_path = absl::StartsWith(text, "/");
  std::string strict(text);
  if (is_path) {
    // Browsers and Go leave characters such as `[` unescaped, which Boost.URL
    // refuses. This escapes those, and leaves the escapes that are there.
    strict = absl::StrReplaceAll(
        urls::encode(strict, urls::pchars + urls::grammar::lut_chars("/?")),
        {{"%25", "%"}});
  }
  const auto url = is_path ? urls::parse_origin_form(strict)
                           : urls::parse_absolute_uri(strict);
  if (!url) {
    return absl::InvalidArgumentError(
        absl::StrCat("the URL ", Quoted(text), " is malformed (",
                     url.error().message(), "); write % as %25"));
  }
  Target target{.authority = std::string(url->encoded_authority()),
                .segments = {url->segments().begin(), url->segments().end()}};
  if (!target.segments.empty() && target.segments.back().empty())
    target.segments.pop_back();
  for (const urls::param& parameter : url->params({/*space_as_plus=*/true})) {
    if (parameter.key.empty() && !parameter.has_value) continue;
    if (!target.query.emplace(parameter.key, parameter.value).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the parameter ", Quoted(parameter.key), " is given more than once"));
    }
  }
  return target;
}

std::string PercentEncode(absl::string_view text) {
  return boost::urls::encode({text.data(), text.size()},
                             boost::urls::unreserved_chars);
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
