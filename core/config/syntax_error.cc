#include "core/config/syntax_error.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/config/encoding.h"
#include "core/text.h"
#include "yaml-cpp/exceptions.h"

namespace berth::config {
namespace {

namespace message = YAML::ErrorMsg;

constexpr size_t kNotFound = absl::string_view::npos;

size_t LineStart(absl::string_view text, size_t at) {
  const size_t last_break = text.substr(0, at).find_last_of("\r\n");
  return last_break == kNotFound ? 0 : last_break + 1;
}

absl::string_view RestOfLine(absl::string_view text, size_t at) {
  return text.substr(at, text.find_first_of("\r\n", at) - at);
}

// The last line before `line` that is neither blank nor a comment; else `line`.
size_t LineBefore(absl::string_view text, size_t line) {
  for (size_t start = line;;) {
    const size_t last = text.substr(0, start).find_last_not_of(" \t\r\n");
    if (last == kNotFound) return line;
    start = LineStart(text, last);
    if (text[text.find_first_not_of(' ', start)] != '#') return start;
  }
}

// The first indenting tab, or no-break space outside a comment, on the line of
// `at` or the one before, since the parser often stumbles a line late.
size_t FindFalseBlank(absl::string_view text, size_t at) {
  const size_t line = LineStart(text, at);
  for (const size_t start : {LineBefore(text, line), line}) {
    const size_t first = text.find_first_not_of(' ', start);
    if (first == kNotFound) continue;
    const absl::string_view rest = RestOfLine(text, first);
    if (absl::StartsWith(rest, "\t") &&
        !absl::StripAsciiWhitespace(rest).empty()) {
      return first;
    }
    const size_t blank = rest.substr(0, rest.find('#')).find(kNoBreakSpace);
    if (blank != kNotFound) return first + blank;
  }
  return kNotFound;
}

absl::string_view Explain(absl::string_view cause) {
  if (cause == message::END_OF_MAP) {
    return "expected a key, or the end of the line; check the indentation and "
           "the quotes";
  }
  if (cause == message::END_OF_SEQ) {
    return "expected a list entry (\"- \"); check the indentation and the "
           "quotes";
  }
  if (cause == message::MAP_VALUE) {
    return "a key cannot start here; check the indentation and the colon on "
           "the line above, or quote a value that holds \": \"";
  }
  if (cause == message::BLOCK_ENTRY) {
    return "a list entry cannot start here; begin it on a line of its own";
  }
  if (cause == message::FLOW_END) return "this bracket closes nothing open";
  if (cause == message::ALIAS_NOT_FOUND) {
    return "a bare * starts an alias; write \"*\" in quotes";
  }
  // From yaml-cpp 0.8 on, the name follows.
  if (absl::StartsWith(cause, message::UNKNOWN_ANCHOR)) {
    return "this alias has no anchor before it; put text that starts with * "
           "in quotes";
  }
  if (cause == message::UNKNOWN_TOKEN) {
    return "a value cannot start with this character; put it in quotes";
  }
  return cause;
}

}  // namespace

void ReportSyntaxError(const SyntaxError& error, absl::string_view text,
                       Diagnostics& diagnostics) {
  // A fault at the very end is shown on the last line that has text.
  const size_t at = std::min<size_t>(
      error.at, absl::StripTrailingAsciiWhitespace(text).size());
  const auto report = [&](size_t where, absl::string_view cause) {
    const absl::string_view line =
        absl::StripAsciiWhitespace(RestOfLine(text, LineStart(text, where)));
    diagnostics.Error(where, "YAML syntax in ", Quoted(line), ": ", cause);
  };

  if (error.message == message::EOF_IN_SCALAR ||
      error.message == message::DOC_IN_SCALAR) {
    report(std::min(text.substr(0, at).find_last_of("\"'"), at),
           "a quote is never closed, here or further up");
  } else if (error.message == message::END_OF_MAP_FLOW ||
             error.message == message::END_OF_SEQ_FLOW) {
    report(std::min<size_t>(error.open_at, text.size()),
           "this bracket is not closed, or its entries lack a comma");
  } else if (absl::StartsWith(text.substr(at), "```")) {
    report(at, "this is a Markdown code fence; remove it");
  } else if (const size_t blank = FindFalseBlank(text, at);
             blank != kNotFound) {
    report(blank, text[blank] == '\t'
                      ? "a tab in the indentation; indent with spaces"
                      : "a no-break space (U+00A0); use plain spaces");
  } else if (error.message == message::UNKNOWN_TOKEN && at > 0 &&
             (text[at - 1] == '"' || text[at - 1] == '\'')) {
    report(at,
           "this character follows the closing quote; remove it, or move it "
           "inside");
  } else {
    report(at, Explain(error.message));
  }
}

}  // namespace berth::config
