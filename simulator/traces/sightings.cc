#include "simulator/traces/sightings.h"

#include <algorithm>

namespace berth {

namespace {

// More than a year of daily dumps.
constexpr size_t kMostStretches = 400;

}  // namespace

Sightings::Job Sightings::Add(const Sighting& sighting, size_t next) {
  Known& known = known_.try_emplace(sighting.key, Known{next}).first->second;
  known.unfinished &= sighting.unfinished;
  const auto overlaps = [&](const Stretch& other) {
    return !other.start.has_value() || !sighting.start.has_value() ||
           *other.start == *sighting.start ||
           (*other.start < *sighting.start + sighting.run_time &&
            *sighting.start < *other.start + other.length);
  };
  auto same = std::ranges::find_if(known.stretches, overlaps);
  if (same == known.stretches.end() && known.stretches.size() == kMostStretches)
    --same;
  if (same == known.stretches.end()) {
    known.stretches.push_back({sighting.start, sighting.run_time});
  } else if (sighting.run_time > same->length) {
    *same = {sighting.start, sighting.run_time};
  }
  Job job{known.index};
  for (const Stretch& stretch : known.stretches) job.run_time += stretch.length;
  return job;
}

int64_t Sightings::CountUnfinished() const {
  return std::ranges::count_if(
      known_, [](const auto& job) { return job.second.unfinished; });
}

}  // namespace berth
