#include "core/config/yaml.h"

#include <algorithm>
#include <cstddef>
#include <istream>
#include <streambuf>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/config/encoding.h"
#include "core/config/syntax_error.h"
#include "core/limits.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace berth::config {
namespace {

// Hands the text to yaml-cpp. That holds every token of a `[]` or `{}` in
// memory before it reports the first, so the feed ends when too many are held.
class Feed : public std::streambuf {
 public:
  Feed(absl::string_view text, size_t most_held)
      : text_(text), most_held_(most_held) {
    // yaml-cpp does not take a lone CR for a line break.
    for (size_t i = 0; i < text_.size(); ++i) {
      if (text_[i] == '\r' && text_[i + 1] != '\n') text_[i] = '\n';
    }
    // It also takes an open quote for closed if only blanks follow the last
    // line break, but not if it meets the end of a document.
    const size_t last = text_.find_last_not_of(" \t");
    if (last != std::string::npos && text_[last] == '\n') {
      text_.resize(last + 1);
      text_ += "...\n";
    }
  }

  void NoteProgress() { held_ = 0; }
  bool overrun() const { return overrun_; }

 private:
  int_type underflow() override {
    constexpr size_t kChunkBytes = 4096;
    overrun_ = overrun_ || held_ > most_held_;
    if (overrun_ || fed_ == text_.size()) return traits_type::eof();
    char* const begin = &text_[fed_];
    fed_ = std::min(fed_ + kChunkBytes, text_.size());
    char* const end = &text_[fed_];
    held_ += std::count_if(
        begin, end, [](char c) { return c == ',' || c == '[' || c == '{'; });
    setg(text_.data(), begin, end);
    return traits_type::to_int_type(*begin);
  }

  std::string text_;
  const size_t most_held_;
  size_t fed_ = 0;
  size_t held_ = 0;
  bool overrun_ = false;
};

// Thrown through yaml-cpp, which has no other way to stop.
struct Refusal {
  Offset at;
  std::string cause;
};

Offset OffsetOf(const YAML::Mark& mark) { return std::max(mark.pos, 0); }

// Builds the nodes from yaml-cpp's events, and enforces the limits.
class Builder : public YAML::EventHandler {
 public:
  Builder(std::deque<YamlNode>& nodes, Feed& feed, size_t text_bytes,
          const Diagnostics& diagnostics)
      : nodes_(nodes),
        feed_(feed),
        expanded_bytes_(text_bytes),
        most_bytes_(diagnostics.ShareOf(limits::kConfigBytes)) {}

  // Where the innermost unfinished list or mapping starts.
  Offset open_at() const { return open_.empty() ? 0 : open_.back().node->at; }

  void OnDocumentStart(const YAML::Mark&) override { CheckFeed(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Finish(Start(YamlNode::Kind::kNull, mark, anchor));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag,
                YAML::anchor_t anchor, const std::string& value) override {
    if (tag == "tag:yaml.org,2002:null") return OnNull(mark, anchor);
    Subtree scalar = Start(YamlNode::Kind::kScalar, mark, anchor);
    scalar.node->text = value;
    scalar.node->merge =
        value == "<<" && (tag == "?" || tag == "tag:yaml.org,2002:merge");
    scalar.bytes += value.size();
    Finish(scalar);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    CheckFeed();
    if (anchor >= anchors_.size() || anchors_[anchor].node == nullptr) {
      throw Refusal{OffsetOf(mark),
                    "this alias is inside its own anchor, so it never ends"};
    }
    const Subtree& target = anchors_[anchor];
    expanded_bytes_ += target.bytes;
    if (expanded_bytes_ > most_bytes_) {
      throw Refusal{OffsetOf(mark),
                    absl::StrCat("with its aliases expanded the file is larger "
                                 "than the limit of ",
                                 most_bytes_ / limits::kMiB, " MiB")};
    }
    CheckNesting(target.height, mark);
    Attach(target);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&,
                       YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back(Start(YamlNode::Kind::kList, mark, anchor));
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string&,
                  YAML::anchor_t anchor, YAML::EmitterStyle::value) override {
    open_.push_back(Start(YamlNode::Kind::kMapping, mark, anchor));
  }
  void OnMapEnd() override { Close(); }

 private:
  // A node with the extent that it has when its aliases are expanded.
  struct Subtree {
    YamlNode* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    // Written out, a node takes at least a separator and a blank.
    size_t bytes = 2;
    size_t height = 1;
  };

  void CheckFeed() {
    if (feed_.overrun()) throw YAML::ParserException(YAML::Mark(), "");
    feed_.NoteProgress();
  }

  void CheckNesting(size_t height, const YAML::Mark& mark) const {
    if (open_.size() + height <= limits::kConfigNesting) return;
    throw Refusal{OffsetOf(mark),
                  absl::StrCat("nesting is deeper than the limit of ",
                               limits::kConfigNesting,
                               " levels; the limit on queue depth is ",
                               limits::kQueueDepth)};
  }

  Subtree Start(YamlNode::Kind kind, const YAML::Mark& mark,
                YAML::anchor_t anchor) {
    CheckFeed();
    CheckNesting(1, mark);
    nodes_.push_back({.kind = kind, .at = OffsetOf(mark)});
    return {.node = &nodes_.back(), .anchor = anchor};
  }

  void Close() {
    const Subtree closed = open_.back();
    open_.pop_back();
    Finish(closed);
  }

  void Finish(const Subtree& subtree) {
    if (subtree.anchor != YAML::NullAnchor) {
      anchors_.resize(std::max(anchors_.size(), subtree.anchor + 1));
      anchors_[subtree.anchor] = subtree;
    }
    Attach(subtree);
  }

  void Attach(const Subtree& child) {
    if (open_.empty()) return;
    Subtree& parent = open_.back();
    parent.bytes += child.bytes;
    parent.height = std::max(parent.height, child.height + 1);
    if (parent.node->kind == YamlNode::Kind::kMapping ||
        child.node->kind != YamlNode::Kind::kNull) {
      parent.node->items.push_back(child.node);
    }
  }

  std::deque<YamlNode>& nodes_;
  Feed& feed_;
  size_t expanded_bytes_;
  const size_t most_bytes_;
  std::vector<Subtree> open_;
  // By yaml-cpp's number; filled in when the anchored node ends.
  std::vector<Subtree> anchors_;
};

// yaml-cpp ends the document at any line that starts with `%`, and would drop
// the rest of the file.
void RefuseStrayDirective(absl::string_view text,
                          const std::deque<YamlNode>& nodes) {
  if (nodes.front().kind == YamlNode::Kind::kNull) return;
  // A last node that is null is placed at the start of what follows it.
  const Offset last = std::max<Offset>(nodes.back().at, 1) - 1;
  const absl::string_view tail = absl::ClippedSubstr(text, last);
  const size_t found = tail.substr(0, tail.find("\n---")).find("\n%");
  if (found == absl::string_view::npos) return;
  const absl::string_view rest = tail.substr(found + 1);
  if (absl::StartsWith(rest, "%YAML") || absl::StartsWith(rest, "%TAG")) return;
  throw Refusal{static_cast<Offset>(text.size() - rest.size()),
                "a line cannot start with \"%\"; a comment starts with \"#\""};
}

// Whatever follows the first document is ignored, even if it is not YAML.
void WarnOfMoreDocuments(YAML::Parser& parser, Feed& feed,
                         absl::string_view text, Diagnostics& diagnostics) {
  std::deque<YamlNode> nodes;
  Builder builder(nodes, feed, 0, diagnostics);
  Offset at = 0;
  try {
    if (!parser.HandleNextDocument(builder)) return;
    // A `---` at the very end starts nothing.
    if (nodes.front().kind == YamlNode::Kind::kNull && !parser) return;
  } catch (const YAML::Exception& error) {
    at = OffsetOf(error.mark);
  } catch (const Refusal& refusal) {
    at = refusal.at;
  }
  if (!nodes.empty()) at = nodes.front().at;
  diagnostics.Warn(std::min<size_t>(at, text.size()),
                   "only the first YAML document is read; everything from here "
                   "on is ignored");
}

}  // namespace

std::optional<Document> Document::Parse(absl::string_view text,
                                        Diagnostics& diagnostics) {
  if (!CheckCharacters(text, diagnostics)) return std::nullopt;
  Document document;
  const size_t most_entries = diagnostics.ShareOf(limits::kConfigFlowEntries);
  Feed feed(text, most_entries);
  std::istream stream(&feed);
  Builder builder(document.nodes_, feed, text.size(), diagnostics);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    if (document.nodes_.empty()) document.nodes_.emplace_back();
    if (!feed.overrun()) {
      RefuseStrayDirective(text, document.nodes_);
      WarnOfMoreDocuments(parser, feed, text, diagnostics);
      return document;
    }
  } catch (const Refusal& refusal) {
    diagnostics.Error(refusal.at, refusal.cause);
  } catch (const YAML::Exception& error) {
    if (!feed.overrun()) {
      ReportSyntaxError({.message = error.msg,
                         .at = OffsetOf(error.mark),
                         .open_at = builder.open_at()},
                        text, diagnostics);
    }
  }
  if (feed.overrun()) {
    diagnostics.Error(builder.open_at(),
                      "one pair of brackets holds more than the limit of ",
                      most_entries, " entries; write it in YAML's block style");
  }
  return std::nullopt;
}

}  // namespace berth::config
