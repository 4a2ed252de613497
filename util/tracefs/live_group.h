/*
 * The tracefs group that holds one run's events. Such events outlive their maker, so a guardian
 * process waits for probe to die, however that happens, and deletes what is left.
 */
#pragma once

#include <sys/types.h>

#include "util/base/scope.h"
#include "util/tracefs/tracefs.h"

struct live_group {
	struct tracefs *tracefs;
	char *name;
	unsigned int events_made, events_left;
	pid_t guardian;
	int lifeline;
};

/* It also deletes the groups of runs that died together with their guardians. */
must_check struct error *live_group__new(struct live_group **ret);
/* Events that are still in use by someone else are left to the guardian. */
void live_group__free(struct live_group *group);
DEFINE_AUTOFREE(live_group)

/* Names a new event, which live_group__delete() must get, even if it is never written. */
char *live_group__name_event(struct live_group *group);
void live_group__delete(struct live_group *group, enum probe_kind kind, const char *name);

/* The run's ftrace instance has the group's name, and the guardian's care too. */
must_check struct error *live_group__make_instance(struct live_group *group);
void live_group__delete_instance(struct live_group *group);
