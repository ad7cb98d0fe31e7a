#ifndef BERTH_SIMULATOR_REPORT_H_
#define BERTH_SIMULATOR_REPORT_H_

#include <string>

#include "simulator/summary.h"

namespace berth {

// For people. Times are rounded, and only the commonest reasons are listed.
std::string TextReport(const Summary& summary);

// For programs. Its keys, which docs/simulator.md lists, must keep their
// meaning.
std::string JsonReport(const Summary& summary);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORT_H_
