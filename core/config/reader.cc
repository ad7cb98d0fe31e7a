#include "core/config/reader.h"

#include <optional>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/config/checksum.h"
#include "core/config/diagnostics.h"
#include "core/config/encoding.h"
#include "core/config/envelope.h"
#include "core/config/partition_reader.h"
#include "core/config/yaml.h"
#include "core/limits.h"

namespace berth {
namespace {

using config::Diagnostics;
using config::Document;

// What a text of zero bytes means.
constexpr char kBuiltInText[] = R"(partitions:
  - name: default
    placementrules:
      - name: tag
        value: namespace
        create: true
    queues:
      - name: root
        submitacl: "*"
)";

// Leaves the checksum unset. The result counts only if nothing failed.
Config ReadDecoded(const std::string& file, Diagnostics& diagnostics) {
  // A lone byte order mark is not zero bytes, and its text must not be either.
  Config result = {.text = file.empty() ? "\n" : file};
  std::optional<Document> document = Document::Parse(file, diagnostics);
  if (!document.has_value()) return result;

  if (std::optional<config::Enclosed> inner =
          config::OpenEnvelope(document->root(), file, diagnostics)) {
    result.text = inner->text.empty() ? kBuiltInText : std::move(inner->text);
    if (!inner->binary_key.empty())
      diagnostics.Unpack(std::move(inner->binary_key), result.text);
    document.reset();
    document = Document::Parse(result.text, diagnostics);
  }
  if (diagnostics.failed()) return result;
  result.partitions = config::ReadPartitions(document->root(), diagnostics);
  return result;
}

}  // namespace

absl::Status ConfigReport::status() const {
  if (errors.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrJoin(errors, "\n"));
}

ConfigReport ReadConfig(absl::string_view text, absl::string_view file_name,
                        size_t divisor) {
  Diagnostics diagnostics(divisor);
  if (text.size() > limits::kConfigBytes) {
    diagnostics.Error(0, "the file has ", text.size(),
                      " bytes, more than the limit of ",
                      limits::kConfigBytes / limits::kMiB, " MiB");
    return {.errors = diagnostics.Errors(file_name, "")};
  }
  const std::string file =
      text.empty() ? kBuiltInText : config::DecodeText(text);
  Config result = ReadDecoded(file, diagnostics);

  ConfigReport report = {.errors = diagnostics.Errors(file_name, file),
                         .warnings = diagnostics.Warnings(file_name, file)};
  if (report.errors.empty()) {
    result.checksum = ConfigChecksum(text);
    report.config = std::make_shared<const Config>(std::move(result));
  }
  return report;
}

}  // namespace berth
