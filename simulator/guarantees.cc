#include "simulator/guarantees.h"

#include <algorithm>

#include "absl/numeric/int128.h"

namespace berth {

double GuaranteeMet(const std::vector<Job>& jobs,
                    const std::vector<const Stint*>& stints,
                    const std::string& type, int64_t guarantee) {
  struct Edge {
    absl::Duration time;
    int32_t sign;
    const Stint* stint;
  };
  std::vector<Edge> edges;
  edges.reserve(2 * stints.size());
  for (const Stint* stint : stints) {
    edges.push_back({stint->from, 1, stint});
    edges.push_back({stint->to, -1, stint});
  }
  std::ranges::sort(edges, {}, &Edge::time);

  absl::int128 usage = 0;
  absl::int128 wanted = 0;
  double got = 0;
  double owed = 0;
  absl::Duration last;
  for (const auto& [time, sign, stint] : edges) {
    const double seconds = absl::ToDoubleSeconds(time - last);
    last = time;
    got +=
        seconds * static_cast<double>(std::min<absl::int128>(usage, guarantee));
    owed += seconds *
            static_cast<double>(std::min<absl::int128>(wanted, guarantee));

    const NamedResource& part = *jobs[stint->job].shape->part;
    const auto amount = part.find(type);
    if (amount == part.end()) continue;
    const absl::int128 change =
        absl::int128(amount->second) * stint->parts * sign;
    wanted += change;
    if (stint->state != Stint::State::kPending) usage += change;
  }
  return owed > 0 ? got / owed : 1;
}

}  // namespace berth
