#include "admin/json/config_json.h"

#include <utility>
#include <vector>

namespace berth {
namespace {

JsonObject ChangeJson(const std::string& rm, const ConfigChange& change) {
  JsonObject json;
  json.Set("rm", rm);
  json.Always("partition", change.partition);
  json.Set("queue", change.queue);
  json.Always("kind", KindName(change.kind));
  json.Set("details", change.details);
  return json;
}

JsonObject ExcessJson(const std::string& rm, const Excess& excess) {
  JsonObject json;
  json.Set("rm", rm);
  json.Always("partition", excess.partition);
  json.Always("queue", excess.queue);
  if (excess.of != Excess::Of::kQueue) {
    json.Always(excess.of == Excess::Of::kUser ? "user" : "group", excess.name);
  }
  if (excess.type.has_value()) json.Always("resource", *excess.type);
  json.Always("used", excess.used);
  json.Always("limit", excess.limit);
  json.Always("over", excess.used - excess.limit);
  return json;
}

}  // namespace

JsonObject RevisionJson(const Revision& revision) {
  JsonObject json;
  json.Always("number", revision.number);
  json.Always("time", absl::ToUnixNanos(revision.time));
  json.Always("source", revision.source);
  json.Set("rm", revision.rm);
  json.Set("file", revision.file_name);
  json.Set("checksum", revision.checksum);
  if (revision.restores.has_value()) {
    json.Always("restores", *revision.restores);
  }
  return json;
}

JsonObject StandingJson(const Standing& standing) {
  JsonObject json;
  json.Set("rm", standing.rm);
  json.Set("registered", standing.registered);
  json.Always("owner",
              standing.revision.has_value() ? "administrator" : "shim");
  if (standing.revision.has_value()) {
    json.Always("revision", RevisionJson(*standing.revision));
  }
  json.Always("checksum", standing.config->checksum);
  return json;
}

JsonObject OutcomeJson(const ChangeOutcome& outcome) {
  std::vector<std::string> registered;
  std::vector<JsonObject> changes;
  std::vector<JsonObject> excesses;
  for (const ReloadPreview& preview : outcome.previews) {
    if (!outcome.assumed) registered.push_back(preview.rm);
    for (const ConfigChange& change : preview.changes) {
      changes.push_back(ChangeJson(preview.rm, change));
    }
    for (const Excess& excess : preview.excesses) {
      excesses.push_back(ExcessJson(preview.rm, excess));
    }
  }
  const Revision& revision = outcome.revision;
  JsonObject json;
  json.Set("revision", revision.number);
  json.Set("unchanged", outcome.unchanged);
  json.Set("rm", revision.rm);
  if (revision.restores.has_value()) {
    json.Always("restores", *revision.restores);
  }
  json.Always("registered", registered);
  json.Always("changes", std::move(changes));
  json.Always("excesses", std::move(excesses));
  return json;
}

}  // namespace berth
