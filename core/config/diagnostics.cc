#include "core/config/diagnostics.h"

#include <algorithm>
#include <iterator>

#include "core/limits.h"
#include "core/text.h"

namespace berth::config {
namespace {

// Walks forward through a text, counting lines and characters from 1.
class Cursor {
 public:
  explicit Cursor(absl::string_view text) : text_(text) {}

  void AdvanceTo(size_t offset) {
    for (; at_ < std::min(offset, text_.size()); ++at_) {
      const char c = text_[at_];
      if (c == '\n' || (c == '\r' && text_.substr(at_ + 1, 1) != "\n")) {
        ++line_;
        column_ = 1;
      } else if ((c & 0xC0) != 0x80) {
        ++column_;
      }
    }
  }

  std::string Position() const { return absl::StrCat(line_, ":", column_); }

 private:
  absl::string_view text_;
  size_t at_ = 0;
  size_t line_ = 1;
  size_t column_ = 1;
};

}  // namespace

bool Diagnostics::Charge(size_t bytes, Offset at, absl::string_view what) {
  if (exhausted()) return false;
  charged_ += bytes;
  if (!exhausted()) return true;
  Error(at, what, " take the configuration past the limit of ",
        ShareOf(limits::kConfigDerivedBytes) / limits::kMiB, " MiB in memory");
  return false;
}

void Diagnostics::Unpack(std::string key, std::string text) {
  unpacked_.emplace(std::move(key), std::move(text));
  for (Messages* messages : {&errors_, &warnings_}) {
    for (const auto& [at, cause] : std::exchange(messages->listed, {}))
      messages->listed.emplace(0, cause);
  }
}

void Diagnostics::Add(Messages& messages, Offset at, std::string cause) {
  if (!origins_.empty()) {
    at = origins_[std::min<size_t>(at, origins_.size() - 1)];
  }
  messages.listed.emplace(at, std::move(cause));
  if (messages.listed.size() > limits::kConfigMessages) {
    messages.listed.erase(std::prev(messages.listed.end()));
    ++messages.unlisted;
  }
}

std::vector<std::string> Diagnostics::Errors(absl::string_view file,
                                             absl::string_view text) const {
  return Render(errors_, file, text);
}

std::vector<std::string> Diagnostics::Warnings(absl::string_view file,
                                               absl::string_view text) const {
  return Render(warnings_, file, text);
}

std::vector<std::string> Diagnostics::Render(const Messages& messages,
                                             absl::string_view file,
                                             absl::string_view text) const {
  std::vector<std::string> lines;
  Cursor cursor(unpacked_.has_value() ? unpacked_->second : text);
  const std::string name = unpacked_.has_value()
                               ? absl::StrCat(file, "(", unpacked_->first, ")")
                               : std::string(file);
  const auto add = [&](absl::string_view cause) {
    lines.push_back(
        Printable(absl::StrCat(name, ":", cursor.Position(), ": ", cause)));
  };
  for (const auto& [at, cause] : messages.listed) {
    cursor.AdvanceTo(at);
    add(cause);
  }
  if (messages.unlisted > 0) {
    add(absl::StrCat(messages.unlisted, " more follow; the limit is ",
                     limits::kConfigMessages, " messages"));
  }
  return lines;
}

}  // namespace berth::config
