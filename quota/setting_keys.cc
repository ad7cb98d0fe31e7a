#include "quota/setting_keys.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth::config {

SettingKeys::SettingKeys(const YamlNode& root, Words names,
                         Diagnostics& diagnostics)
    : names_(names), diagnostics_(diagnostics) {
  Gather({.value = &root}, "");
}

Field SettingKeys::operator[](absl::string_view name) const {
  return All(name)[""];
}

absl::btree_map<std::string, Field> SettingKeys::All(
    absl::string_view name) const {
  const auto found = fields_.find(name);
  if (found == fields_.end()) return {};
  return found->second;
}

void SettingKeys::Gather(Field mapping, const std::string& prefix) {
  for (const Field& field : ReadMapping(mapping, KeyCase::kExact, diagnostics_))
    Add(field, prefix);
}

void SettingKeys::Add(Field field, const std::string& prefix) {
  const std::string path = prefix + field.key->text;
  std::vector<absl::string_view> siblings;
  for (const absl::string_view name : names_) {
    absl::string_view stem = name;
    const bool starred = absl::ConsumeSuffix(&stem, "*");
    if (starred ? absl::StartsWithIgnoreCase(path, stem)
                : absl::EqualsIgnoreCase(path, stem)) {
      if (!fields_[name].emplace(path.substr(stem.size()), field).second) {
        diagnostics_.Error(field.key->at, Quoted(path),
                           " is set twice; keep one");
      }
      return;
    }
    if (absl::StartsWithIgnoreCase(name, path + "."))
      return Gather(field, path + ".");
    if (!absl::StartsWithIgnoreCase(name, prefix)) continue;
    // As many parts of the name as the key has.
    size_t end = prefix.size();
    for (auto dots = std::ranges::count(field.key->text, '.');
         dots >= 0 && end != name.npos; --dots) {
      end = name.find('.', end + 1);
    }
    const absl::string_view sibling = name.substr(0, end).substr(prefix.size());
    if (std::ranges::count(siblings, sibling) == 0) siblings.push_back(sibling);
  }
  diagnostics_.Error(field.key->at, "unknown setting ", Quoted(path), "; ",
                     Suggest(field.key->text, siblings));
}

}  // namespace berth::config
