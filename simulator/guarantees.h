#ifndef BERTH_SIMULATOR_GUARANTEES_H_
#define BERTH_SIMULATOR_GUARANTEES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "simulator/simulation_log.h"
#include "simulator/workload.h"

namespace berth {

// The part of what a queue was owed of `type` that it got, from 0 to 1. At each
// moment it is owed as much of `guarantee` as it has work for. `stints` are
// those of its jobs.
double GuaranteeMet(const std::vector<Job>& jobs,
                    const std::vector<const Stint*>& stints,
                    const std::string& type, int64_t guarantee);

}  // namespace berth

#endif  // BERTH_SIMULATOR_GUARANTEES_H_
