#ifndef BERTH_QUOTA_SETTING_KEYS_H_
#define BERTH_QUOTA_SETTING_KEYS_H_

#include <string>

#include "absl/container/btree_map.h"
#include "core/config/fields.h"

namespace berth::config {

// The values of a file whose keys have dotted names. `a.b: 1` and `a: {b: 1}`
// mean the same, and the names may be written in any case.
class SettingKeys {
 public:
  // Reports what is repeated, or is not one of `names`. A name that ends in
  // `.*` takes any text in place of the star.
  SettingKeys(const YamlNode& root, Words names, Diagnostics& diagnostics);

  // Absent if the file lacks it.
  Field operator[](absl::string_view name) const;
  // Of a name with a star, by what stood for the star.
  absl::btree_map<std::string, Field> All(absl::string_view name) const;

 private:
  void Gather(Field mapping, const std::string& prefix);
  void Add(Field field, const std::string& prefix);

  Words names_;
  Diagnostics& diagnostics_;
  absl::btree_map<std::string, absl::btree_map<std::string, Field>> fields_;
};

}  // namespace berth::config

#endif  // BERTH_QUOTA_SETTING_KEYS_H_
