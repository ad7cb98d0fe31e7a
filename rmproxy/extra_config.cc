#include "rmproxy/extra_config.h"

#include <spdlog/spdlog.h>

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace berth {
namespace {

// Empty if no RM has the key.
absl::string_view FindSetting(absl::Span<const Registration* const> all,
                              absl::string_view key) {
  for (const Registration* registration : all) {
    if (const std::string* value = FindTag(registration->extra_config, key))
      return *value;
  }
  return {};
}

// YuniKorn's levels are those of Go's zap, by name or by number.
std::optional<spdlog::level::level_enum> ParseLogLevel(absl::string_view text) {
  struct Level {
    const char* name;
    const char* number;
    spdlog::level::level_enum level;
  };
  constexpr Level kLevels[] = {{"debug", "-1", spdlog::level::debug},
                               {"info", "0", spdlog::level::info},
                               {"warn", "1", spdlog::level::warn},
                               {"error", "2", spdlog::level::err},
                               {"dpanic", "3", spdlog::level::critical},
                               {"panic", "4", spdlog::level::critical},
                               {"fatal", "5", spdlog::level::critical}};
  for (const Level& known : kLevels) {
    if (absl::EqualsIgnoreCase(text, known.name) || text == known.number)
      return known.level;
  }
  return std::nullopt;
}

}  // namespace

EventSettings ReadEventSettings(absl::Span<const Registration* const> all) {
  const auto read = [&](absl::string_view key, uint32_t least, int64_t& into) {
    uint32_t value = 0;
    if (absl::SimpleAtoi(FindSetting(all, key), &value) && value >= least)
      into = value;
  };
  EventSettings settings;
  if (bool on = true;
      absl::SimpleAtob(FindSetting(all, "event.trackingEnabled"), &on)) {
    settings.tracking = on;
  }
  read("event.ringBufferCapacity", 1, settings.capacity);
  read("event.RESTResponseSize", 1, settings.batch_size);
  read("event.maxStreams", 0, settings.streams);
  read("event.maxStreamsPerHost", 0, settings.streams_per_host);
  return settings;
}

void LogLevelOverride::Follow(absl::Span<const Registration* const> all) {
  if (const auto level = ParseLogLevel(FindSetting(all, "log.level"))) {
    if (!own_.has_value()) own_ = spdlog::get_level();
    spdlog::set_level(*level);
  } else if (own_.has_value()) {
    spdlog::set_level(static_cast<spdlog::level::level_enum>(*own_));
    own_.reset();
  }
}

}  // namespace berth
