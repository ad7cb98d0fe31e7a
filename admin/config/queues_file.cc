#include "admin/config/queues_file.h"

#include "absl/strings/str_cat.h"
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
  return report;
}

}  // namespace berth
