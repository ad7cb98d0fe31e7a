#ifndef BERTH_SIMULATOR_REPORTS_REPORTS_H_
#define BERTH_SIMULATOR_REPORTS_REPORTS_H_

#include <ostream>
#include <string>

#include "absl/types/span.h"
#include "simulator/scenario.h"
#include "simulator/simulation_log.h"
#include "simulator/summary.h"
#include "simulator/timeline.h"

// `summaries` has one for each run of the same jobs, and is never empty.
namespace berth {

// For people. Times are rounded, and several runs stand side by side.
std::string TextReport(absl::Span<const Summary> summaries);

// For programs: an object, or for several runs a list of them. Its keys, which
// docs/simulator.md lists, must keep their meaning.
std::string JsonReport(absl::Span<const Summary> summaries);

// One page that loads nothing and runs no script. Each run has a timeline.
// `scenario` is that of any of them.
std::string HtmlReport(const Scenario& scenario,
                       absl::Span<const Summary> summaries,
                       absl::Span<const Timeline> timelines);

// CSV with a row for each job of each run, in which no cell is a formula.
void WritePerJobHeader(std::ostream& out);
void WritePerJobRows(const Scenario& scenario, const Policy& policy,
                     const SimulationLog& log, std::ostream& out);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORTS_REPORTS_H_
