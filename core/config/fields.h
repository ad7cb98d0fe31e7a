#ifndef BERTH_CORE_CONFIG_FIELDS_H_
#define BERTH_CORE_CONFIG_FIELDS_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"
#include "core/config/suggest.h"
#include "core/config/yaml.h"

// Reads YAML's lists and mappings. Whatever has the wrong shape is reported
// and then read as absent, so that one pass finds all errors.
namespace berth::config {

// A value with the key that it is under. A list's entries share its key.
struct Field {
  const YamlNode* key = nullptr;
  const YamlNode* value = nullptr;

  // A null value counts as absent.
  bool present() const {
    return value != nullptr && value->kind != YamlNode::Kind::kNull;
  }
  // Where the value is. A null has no place of its own, so its key's serves.
  Offset at() const {
    return present() || key == nullptr ? value->at : key->at;
  }
  // The key in quotes, for a message.
  std::string Label() const;
};

// Whether `field` is present and a `kind`. Reports any other kind.
bool Expect(Field field, YamlNode::Kind kind, Diagnostics& diagnostics);

std::vector<Field> ReadList(Field list, Diagnostics& diagnostics);

enum class KeyCase { kExact, kAny };

// The entries of a mapping, null ones included: its own, then those that its
// `<<` adds, the earlier source winning. Reports repeated keys.
std::vector<Field> ReadMapping(Field mapping, KeyCase key_case,
                               Diagnostics& diagnostics);

// A mapping whose keys the schema fixes. They may be written in any case.
class Record {
 public:
  // Reports each key that is not one of `keys`, as found in `what`.
  Record(Field mapping, absl::string_view what, Words keys,
         Diagnostics& diagnostics);
  // A record with just `field`, if that is present.
  explicit Record(Field field) {
    if (field.present()) fields_.push_back(field);
  }

  // Absent if the key is not there.
  Field operator[](absl::string_view key) const;

 private:
  std::vector<Field> fields_;
};

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_FIELDS_H_
