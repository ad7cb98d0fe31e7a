#ifndef BERTH_SCHEDULER_APPLICATIONS_ADMISSION_H_
#define BERTH_SCHEDULER_APPLICATIONS_ADMISSION_H_

#include "scheduler/events.h"
#include "scheduler/partition.h"

// The entries of an application request.
namespace berth {

// Accepts or rejects the application: now, or once its user is looked up.
void HandleNewApplication(const Step& step, NewApplication entry);

void HandleRemovedApplication(const Step& step,
                              const RemovedApplication& entry);

// Goes on with the applications that waited for this answer.
void HandleUserResolved(const Step& step, const UserResolved& answer);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLICATIONS_ADMISSION_H_
