#include "admin/config/queues_file.h"

#include "absl/strings/str_cat.h"
#include "core/config/lint.h"
#include "core/text.h"

namespace berth {

ConfigReport ReadQueuesFile(absl::string_view bytes, absl::string_view name) {
  ConfigReport report = ReadConfig(bytes, name);
  if (bytes.empty()) {
    report.warnings.push_back(absl::StrCat(
        Printable(name),
        ":1:1: the file is empty, which means the built-in queues: one for "
        "each namespace, open to all and without limits"));
  }
  if (report.config == nullptr) return report;
  for (const PartitionConfig& partition : report.config->partitions) {
    if (AnyoneCanSubmit(partition)) continue;
    report.warnings.push_back(
        absl::StrCat(Printable(name), ":1:1: nobody can submit to partition ",
                     Quoted(partition.name),
                     ", since no placement rule leads to a leaf with a "
                     "submitacl on or above "
                     "it; submitacl: \"*\" on root admits everyone"));
  }
  return report;
}

}  // namespace berth
