#include "core/config/fields.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/config/encoding.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth::config {
namespace {

const char* KindName(YamlNode::Kind kind) {
  switch (kind) {
    case YamlNode::Kind::kNull:
      return "nothing";
    case YamlNode::Kind::kScalar:
      return "a single value";
    case YamlNode::Kind::kList:
      return "a list";
    case YamlNode::Kind::kMapping:
      return "a mapping";
  }
  return "";
}

std::string Describe(const YamlNode& node) {
  return node.kind == YamlNode::Kind::kScalar ? Quoted(node.text)
                                              : KindName(node.kind);
}

// Gathers the entries of a mapping and of all that it merges.
class Gatherer {
 public:
  Gatherer(KeyCase key_case, Diagnostics& diagnostics)
      : key_case_(key_case), diagnostics_(diagnostics) {}

  void Gather(const YamlNode& mapping) {
    const int source = ++sources_;
    const YamlNode* merged = nullptr;
    for (size_t i = 0; i + 1 < mapping.items.size(); i += 2) {
      const Field entry{mapping.items[i], mapping.items[i + 1]};
      if (!entry.key->merge) {
        Add(entry, source);
      } else if (merged == nullptr) {
        merged = entry.value;
      } else {
        diagnostics_.Error(entry.key->at,
                           "key \"<<\" is repeated; write <<: [*a, *b]");
      }
    }
    if (merged == nullptr) return;
    if (merged->kind != YamlNode::Kind::kList) return Merge(*merged);
    for (const YamlNode* item : merged->items) Merge(*item);
  }

  std::vector<Field> Take() { return std::move(entries_); }

 private:
  void Add(Field entry, int source) {
    const YamlNode& key = *entry.key;
    if (key.kind != YamlNode::Kind::kScalar) {
      diagnostics_.Error(key.at, "a key must be text, not ", Describe(key),
                         key.kind == YamlNode::Kind::kMapping
                             ? "; render any {{ template }} first"
                             : "; put it in quotes");
      return;
    }
    if (key.text.size() > limits::kNameBytes) {
      diagnostics_.Error(key.at, "key ", entry.Label(),
                         " is longer than the limit of ",
                         limits::kNameBytes / limits::kKiB, " KiB");
      return;
    }
    int& last_source =
        seen_[key_case_ == KeyCase::kAny ? absl::AsciiStrToLower(key.text)
                                         : key.text];
    if (last_source == 0) {
      entries_.push_back(entry);
    } else if (last_source == source) {
      diagnostics_.Error(key.at, "key ", entry.Label(),
                         " is repeated; keep one, or start a new list entry "
                         "with \"- \"");
    }
    last_source = source;
  }

  void Merge(const YamlNode& node) {
    if (node.kind == YamlNode::Kind::kMapping) return Gather(node);
    if (node.kind == YamlNode::Kind::kNull) return;
    diagnostics_.Error(node.at, "\"<<\" merges mappings, not ", Describe(node));
  }

  KeyCase key_case_;
  Diagnostics& diagnostics_;
  std::vector<Field> entries_;
  // For each key, the last of the mappings that had it, numbered from 1.
  absl::flat_hash_map<std::string, int> seen_;
  int sources_ = 0;
};

// Keys that come from other schedulers, or are put at the wrong level.
std::string AdviseOnKey(absl::string_view key, Words keys) {
  if (absl::StrContains(key, kNoBreakSpace)) {
    return "it has a no-break space (U+00A0); use plain spaces";
  }
  const std::string folded = absl::AsciiStrToLower(key);
  if (absl::c_linear_search(keys, "resources")) {
    if (folded == "capacity" || folded == "guaranteed" || folded == "min") {
      return "did you mean \"guaranteed\", under \"resources\"?";
    }
    if (absl::EndsWith(folded, "capacity") || folded == "max" ||
        folded == "maxresources") {
      return "did you mean \"max\", under \"resources\"?";
    }
  }
  if (!NearestWord(key, keys).has_value()) {
    if (absl::c_linear_search(keys, "partitions")) {
      return "everything, anchors too, belongs under \"partitions\"";
    }
    if (absl::StrContains(key, '.') && !absl::StrContains(key, '/')) {
      return absl::StrCat(
          "a property belongs under a queue's \"properties\"; "
          "here ",
          Suggest(key, keys));
    }
  }
  return Suggest(key, keys);
}

}  // namespace

std::string Field::Label() const {
  return key == nullptr ? "the file" : Quoted(key->text);
}

bool Expect(Field field, YamlNode::Kind kind, Diagnostics& diagnostics) {
  if (!field.present()) return false;
  if (field.value->kind == kind) return true;
  const char* advice = "";
  if (kind == YamlNode::Kind::kList) advice = "; start each entry with \"- \"";
  if (kind == YamlNode::Kind::kMapping) advice = "; write key: value";
  if (absl::StrContains(field.value->text, kNoBreakSpace)) {
    advice = "; it has a no-break space (U+00A0), so use plain spaces";
  }
  diagnostics.Error(field.at(), "expected ", KindName(kind), " in ",
                    field.Label(), ", found ", Describe(*field.value), advice);
  return false;
}

std::vector<Field> ReadList(Field list, Diagnostics& diagnostics) {
  std::vector<Field> entries;
  if (!Expect(list, YamlNode::Kind::kList, diagnostics)) return entries;
  entries.reserve(list.value->items.size());
  for (const YamlNode* item : list.value->items) {
    entries.push_back({list.key, item});
  }
  return entries;
}

std::vector<Field> ReadMapping(Field mapping, KeyCase key_case,
                               Diagnostics& diagnostics) {
  if (!Expect(mapping, YamlNode::Kind::kMapping, diagnostics)) return {};
  Gatherer gatherer(key_case, diagnostics);
  gatherer.Gather(*mapping.value);
  return gatherer.Take();
}

Record::Record(Field mapping, absl::string_view what, Words keys,
               Diagnostics& diagnostics) {
  for (const Field& field : ReadMapping(mapping, KeyCase::kAny, diagnostics)) {
    const std::string& key = field.key->text;
    if (absl::c_linear_search(keys, absl::AsciiStrToLower(key))) {
      fields_.push_back(field);
    } else {
      diagnostics.Error(field.key->at, "unknown key ", field.Label(), " in ",
                        what, "; ", AdviseOnKey(key, keys));
    }
  }
}

Field Record::operator[](absl::string_view key) const {
  for (const Field& field : fields_) {
    if (absl::EqualsIgnoreCase(field.key->text, key)) return field;
  }
  return {};
}

}  // namespace berth::config
