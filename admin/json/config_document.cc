#include "admin/json/config_document.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "admin/json/json.h"
#include "admin/json/units.h"
#include "admin/json/yaml_text.h"
#include "core/config/fields.h"
#include "core/config/scalars.h"

namespace berth {
namespace {

using config::Field;
using config::YamlNode;

// What the scalars under a key are.
enum class Holds { kText, kFlag, kCount, kNamedTexts, kNamedWeights };

struct SchemaKey {
  const char* pascal;
  Holds holds;
};

// Those that are not just text under a key with one capital.
constexpr auto kSchemaKeys = std::to_array<SchemaKey>({
    {"AdminACL", Holds::kText},
    {"ChildTemplate", Holds::kText},
    {"Create", Holds::kFlag},
    {"Enabled", Holds::kFlag},
    {"Guaranteed", Holds::kNamedTexts},
    {"Max", Holds::kNamedTexts},
    {"MaxApplications", Holds::kCount},
    {"MaxResources", Holds::kNamedTexts},
    {"NodeSortPolicy", Holds::kText},
    {"Parent", Holds::kFlag},
    {"PlacementRules", Holds::kText},
    {"Properties", Holds::kNamedTexts},
    {"QuotaPreemptionEnabled", Holds::kFlag},
    {"ResourceWeights", Holds::kNamedWeights},
    {"StateDumpFilePath", Holds::kText},
    {"SubmitACL", Holds::kText},
    {"UserGroupResolver", Holds::kText},
});

const SchemaKey* FindSchemaKey(absl::string_view key) {
  for (const SchemaKey& known : kSchemaKeys) {
    if (absl::EqualsIgnoreCase(known.pascal, key)) return &known;
  }
  return nullptr;
}

// The keys of extraConfig that Berth reads. Any other may hold a password.
constexpr auto kHarmlessExtraKeys = std::to_array<absl::string_view>(
    {"event.RESTResponseSize", "event.maxStreams", "event.maxStreamsPerHost",
     "event.requestCapacity", "event.ringBufferCapacity",
     "event.trackingEnabled", "health.checkInterval", "log.level",
     "predicates.retryInterval"});

enum class KeyStyle { kLower, kPascal };

// Copies a text that has passed the checks into a tree.
class ConfigCopier {
 public:
  explicit ConfigCopier(KeyStyle style) : style_(style) {}

  boost::json::value Copy(const Registration& registration) {
    const Config& config = *registration.config;
    boost::json::array partitions;
    if (const auto document = config::Document::Parse(config.text, ignored_)) {
      const config::Record top({.value = &document->root()}, "", {"partitions"},
                               ignored_);
      const std::vector<Field> fields = ReadList(top["partitions"], ignored_);
      for (size_t i = 0; i < std::min(fields.size(), config.partitions.size());
           ++i) {
        partitions.emplace_back(CopyPartition(fields[i], config.partitions[i]));
      }
    }
    boost::json::object extra;
    for (const auto& [name, value] : registration.extra_config) {
      const bool harmless = std::ranges::count(kHarmlessExtraKeys, name) > 0;
      extra[name] = harmless ? value : "[redacted]";
    }
    boost::json::object top;
    top[Key("partitions")] = std::move(partitions);
    if (!config.checksum.empty()) top[Key("checksum")] = config.checksum;
    if (!extra.empty()) top[Key("extra")] = std::move(extra);
    return top;
  }

 private:
  // With the name and the root that the file may leave out.
  boost::json::object CopyPartition(Field field,
                                    const PartitionConfig& meaning) {
    boost::json::object partition = CopyRecord(field);
    partition[Key("name")] = meaning.name;
    boost::json::value& queues = partition[Key("queues")];
    if (!IsLoneRoot(queues)) {
      boost::json::object root;
      root[Key("name")] = "root";
      root[Key("queues")] = std::exchange(queues, nullptr);
      queues.emplace_array().emplace_back(std::move(root));
    }
    queues.at(0).as_object()[Key("parent")] = true;
    return partition;
  }

  bool IsLoneRoot(const boost::json::value& queues) const {
    if (!queues.is_array() || queues.get_array().size() != 1) return false;
    const boost::json::string& name = queues.at(0).at(Key("name")).as_string();
    return absl::EqualsIgnoreCase({name.data(), name.size()}, "root");
  }

  boost::json::object CopyRecord(Field mapping) {
    boost::json::object record;
    for (const Field& field :
         ReadMapping(mapping, config::KeyCase::kAny, ignored_)) {
      if (!field.present()) continue;
      const SchemaKey* known = FindSchemaKey(field.key->text);
      record[Key(field.key->text)] =
          CopyValue(field, known != nullptr ? known->holds : Holds::kText);
    }
    return record;
  }

  boost::json::value CopyValue(Field field, Holds holds) {
    if (field.value->kind == YamlNode::Kind::kScalar) {
      return CopyScalar(field, holds);
    }
    if (field.value->kind == YamlNode::Kind::kList) {
      boost::json::array list;
      for (const Field& entry : ReadList(field, ignored_)) {
        list.push_back(CopyValue(entry, holds));
      }
      return list;
    }
    if (holds != Holds::kNamedTexts && holds != Holds::kNamedWeights) {
      return CopyRecord(field);
    }
    boost::json::object map;
    for (const Field& entry :
         ReadMapping(field, config::KeyCase::kExact, ignored_)) {
      if (entry.present()) map[entry.key->text] = CopyScalar(entry, holds);
    }
    return map;
  }

  boost::json::value CopyScalar(Field field, Holds holds) {
    boost::json::value value;
    if (holds == Holds::kFlag) {
      value = ReadBool(field, ignored_).value_or(false);
    } else if (holds == Holds::kCount) {
      value = ReadCount(field, ignored_).value_or(0);
    } else if (holds == Holds::kNamedWeights) {
      value = WeightJson(ReadWeight(field, ignored_).value_or(0));
    } else {
      value = field.value->text;
    }
    return value;
  }

  std::string Key(absl::string_view written) const {
    std::string key = absl::AsciiStrToLower(written);
    if (style_ == KeyStyle::kLower) return key;
    if (const SchemaKey* known = FindSchemaKey(key)) return known->pascal;
    key.front() = absl::ascii_toupper(key.front());
    return key;
  }

  KeyStyle style_;
  config::Diagnostics ignored_;
};

}  // namespace

std::string ConfigAsJson(const Registration& registration) {
  return JsonText(ConfigCopier(KeyStyle::kPascal).Copy(registration));
}

std::string ConfigAsYaml(const Registration& registration) {
  return YamlText(ConfigCopier(KeyStyle::kLower).Copy(registration));
}

}  // namespace berth
