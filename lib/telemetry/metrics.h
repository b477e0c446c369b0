/* Counters in the group, fed by events. */
#ifndef SY_TELEMETRY_METRICS_H
#define SY_TELEMETRY_METRICS_H

#include "group/group.h"
#include "telemetry/event.h"

/* Takes every event that has a service, and locks the group itself for those that it counts. One
 * ref serves one service name. */
void sy_metrics_record(steady_group *group, struct sy_row_ref *ref, const steady_event *event);

/* Where each of a service's duration buckets ends. */
extern const int64_t sy_duration_bounds_us[SY_DURATION_BUCKETS];

#endif
