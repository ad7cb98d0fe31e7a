#include "core/config/envelope.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/config/encoding.h"
#include "core/config/fields.h"
#include "core/config/scalars.h"
#include "core/text.h"

namespace berth::config {
namespace {

constexpr char kHelmKey[] = "yunikornDefaults";
constexpr char kBinaryKey[] = "binaryData";

// The entries of someone else's mapping, whose faults are not ours to report.
std::vector<Field> Peek(Field mapping) {
  Diagnostics ignored;
  return ReadMapping(mapping, KeyCase::kExact, ignored);
}

Field Find(const std::vector<Field>& entries, absl::string_view key) {
  for (const Field& entry : entries) {
    if (absl::EqualsIgnoreCase(entry.key->text, key)) return entry;
  }
  return {};
}

// The mapping that holds a shim's settings and queue files, if there is one.
Field FindSettings(const YamlNode& root) {
  const std::vector<Field> top = Peek({.value = &root});
  if (Find(top, "partitions").key != nullptr) return {};
  for (const absl::string_view key : {"data", kHelmKey}) {
    if (const Field found = Find(top, key); found.key != nullptr) return found;
  }
  for (const Field& entry : top) {
    const Field found = Find(Peek(entry), kHelmKey);
    if (found.key != nullptr) return found;
  }
  if (const Field binary = Find(top, kBinaryKey); binary.key != nullptr)
    return {binary.key};
  const Field kind = Find(top, "kind");
  if (kind.present() && kind.value->text == "ConfigMap") return {kind.key};
  return {};
}

// Follows the source of a scalar, in any of YAML's styles. Quoting, folding
// and indenting only change blanks, so the other characters come in the same
// order in the source as in the value.
class ScalarSource {
 public:
  ScalarSource(absl::string_view file, size_t at) : file_(file), at_(at) {
    while (Current() == '&' || Current() == '!') {
      at_ = std::min(file_.find_first_of(" \t\r\n", at_), file_.size());
      while (absl::ascii_isspace(Current())) ++at_;
    }
    style_ = Current();
    if (style_ == '|' || style_ == '>') {
      at_ = std::min(file_.find_first_of("\r\n", at_), file_.size());
    } else if (style_ == '"' || style_ == '\'') {
      ++at_;
    }
  }

  Offset at() const { return std::min(at_, file_.size()); }

  // Passes the next character that is not a blank, and returns its place.
  Offset TakeVisible() {
    while (at_ < file_.size() && IsBlank()) at_ += Width();
    const Offset place = at();
    at_ += Width();
    while ((Current() & 0xC0) == 0x80) ++at_;
    return place;
  }

 private:
  char Current(size_t ahead = 0) const {
    return at_ + ahead < file_.size() ? file_[at_ + ahead] : '\0';
  }
  bool AtEscape() const { return style_ == '"' && Current() == '\\'; }

  size_t Width() const {
    if (style_ == '\'' && Current() == '\'') return 2;
    if (!AtEscape()) return 1;
    const char kind = Current(1);
    return kind == 'x' ? 4 : kind == 'u' ? 6 : kind == 'U' ? 10 : 2;
  }

  bool IsBlank() const {
    if (!AtEscape()) return absl::ascii_isspace(Current());
    if (Width() == 2) return absl::StrContains("nrt \t\r\n", Current(1));
    uint32_t point = 0;
    return absl::SimpleHexAtoi(absl::ClippedSubstr(file_, at_ + 2, Width() - 2),
                               &point) &&
           point < 0x80 && absl::ascii_isspace(point);
  }

  absl::string_view file_;
  size_t at_;
  char style_;
};

// The place in `file` of each byte of `scalar`'s text, and of its end. Blanks
// are counted back from the character that follows them.
std::vector<Offset> TraceOrigins(const YamlNode& scalar,
                                 absl::string_view file) {
  const std::string& text = scalar.text;
  ScalarSource source(file, scalar.at);
  std::vector<Offset> origins(text.size() + 1);
  size_t traced = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (absl::ascii_isspace(text[i]) || (text[i] & 0xC0) == 0x80) continue;
    const Offset earliest = source.at();
    const Offset place = source.TakeVisible();
    for (; traced <= i; ++traced) {
      origins[traced] = place - std::min<size_t>(i - traced, place - earliest);
    }
  }
  for (; traced < origins.size(); ++traced) origins[traced] = source.at();
  return origins;
}

// Stops once it has more than `limit`. Nothing if `bytes` are not whole gzip.
std::optional<std::string> Gunzip(absl::string_view bytes, size_t limit) {
  z_stream stream = {.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                     .avail_in = static_cast<uInt>(bytes.size())};
  int status = inflateInit2(&stream, 16 + MAX_WBITS);
  std::string text;
  while (status == Z_OK && text.size() <= limit) {
    Bytef chunk[4096];
    stream.next_out = chunk;
    stream.avail_out = sizeof chunk;
    status = inflate(&stream, Z_NO_FLUSH);
    text.append(chunk, stream.next_out);
    // Files that were put one after the other are one.
    if (status == Z_STREAM_END && stream.avail_in > 0)
      status = inflateReset(&stream);
  }
  inflateEnd(&stream);
  if (status != Z_OK && status != Z_STREAM_END) return std::nullopt;
  return text;
}

// An entry of `binaryData` is base64, and gzip too if its key ends in `.gz`.
std::optional<Enclosed> OpenBinary(Field entry, Diagnostics& diagnostics) {
  const size_t limit = diagnostics.ShareOf(limits::kConfigBytes);
  const auto refuse = [&](const auto&... cause) {
    diagnostics.Error(entry.key->at, entry.Label(), cause...);
    return std::nullopt;
  };
  std::optional<std::string> bytes(std::in_place);
  if (entry.value->kind != YamlNode::Kind::kScalar ||
      !absl::Base64Unescape(entry.value->text, &*bytes))
    return refuse(" is not base64");
  if (absl::EndsWithIgnoreCase(entry.key->text, ".gz"))
    bytes = Gunzip(*bytes, limit);
  if (!bytes.has_value())
    return refuse(
        " is not gzip, or is cut off; make it with gzip -c FILE | base64");
  if (bytes->size() > limit)
    return refuse(" unpacks to more than the limit of ", limit / limits::kKiB,
                  " KiB");
  return Enclosed{DecodeText(*bytes), entry.key->text};
}

}  // namespace

std::optional<Enclosed> OpenEnvelope(const YamlNode& root,
                                     absl::string_view file,
                                     Diagnostics& diagnostics) {
  const Field settings = FindSettings(root);
  if (settings.key == nullptr) return std::nullopt;
  const std::vector<Field> entries =
      ReadMapping(settings, KeyCase::kExact, diagnostics);
  const absl::string_view group =
      ReadName(Find(entries, "service.policyGroup"), diagnostics).value_or("");
  const std::string name =
      absl::StrCat(group.empty() ? "queues" : group, ".yaml");

  // As in YuniKorn, these outrank `data`.
  const std::vector<Field> binary =
      Peek(Find(Peek({.value = &root}), kBinaryKey));
  for (const std::string& key : {name + ".gz", name}) {
    if (const Field entry = Find(binary, key); entry.present())
      return OpenBinary(entry, diagnostics);
  }

  const Field entry = Find(entries, name);
  if (!entry.present()) {
    diagnostics.Error(settings.key->at,
                      "this looks like a ConfigMap or Helm values, but it has "
                      "no entry ",
                      Quoted(name),
                      group.empty() ? "" : ", which service.policyGroup names");
  } else if (entry.value->kind != YamlNode::Kind::kScalar) {
    diagnostics.Error(entry.key->at, entry.Label(), " must be text; put | ",
                      "after its colon");
  }
  if (diagnostics.failed()) return std::nullopt;

  std::vector<Offset> origins = TraceOrigins(*entry.value, file);
  const absl::string_view text = StripByteOrderMarks(entry.value->text);
  origins.erase(origins.begin(),
                origins.end() - static_cast<ptrdiff_t>(text.size() + 1));
  diagnostics.Embed(std::move(origins));
  return Enclosed{std::string(text)};
}

}  // namespace berth::config
