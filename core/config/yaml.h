#ifndef BERTH_CORE_CONFIG_YAML_H_
#define BERTH_CORE_CONFIG_YAML_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"

namespace berth::config {

struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMapping };

  Kind kind = Kind::kNull;
  // Whether this is the merge key: `<<` without quotes.
  bool merge = false;
  Offset at = 0;
  // Of a scalar, as written, whatever type YAML would give it.
  std::string text;
  // A list's entries without the null ones; a mapping's keys and values in
  // turn. An alias is another pointer to the node of its anchor.
  std::vector<const YamlNode*> items;
};

// One YAML document. It has no cycles, and even with its aliases expanded it
// is within the limits on size and nesting, so it may be walked by recursion.
class Document {
 public:
  // Parses the first document of `text`, which is UTF-8, and warns of others.
  // Reports the first fault, and returns nothing, if it is not sound YAML.
  static std::optional<Document> Parse(absl::string_view text,
                                       Diagnostics& diagnostics);

  Document(Document&&) noexcept = default;
  Document& operator=(Document&&) noexcept = default;

  const YamlNode& root() const { return nodes_.front(); }

 private:
  Document() = default;

  // A deque, so that neither growing nor moving it moves a node.
  std::deque<YamlNode> nodes_;
};

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_YAML_H_
