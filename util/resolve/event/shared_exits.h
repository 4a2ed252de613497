/* Exit sites that several functions share. */
#pragma once

#include "util/resolve/event/site.h"

/* Groups are numbered from @first_number, past those that the plan has already. */
struct shared_exits *shared_exits__new(struct arena *arena, uint32_t first_number);

struct shared_request {
	const struct spec *spec;
	const struct pairing *pairing;
	const GArray *resolved_args; /* at @read_at; only those after the call count */
	struct code_address read_at;
	const GArray *ends; /* of struct call_end */
};

/* Returns the group. */
uint32_t shared_exits__add(struct shared_exits *exits, const struct shared_request *request);
/* Appends the internal events. The resolvers must still exist. */
void shared_exits__add_events(struct shared_exits *exits, struct plan *plan);
