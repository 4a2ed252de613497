/* Finds the very file that an object was mapped from. */
#pragma once

#include <time.h>

#include "util/symbolize/object.h"

struct object_search {
	struct targets *targets;
	bool is_live;
	time_t start; /* of a live run */
};

/*
 * A live file is found through @pid, which maps it. @slide leads from the addresses in the hits to
 * those of the kernel's target, or to where a module is loaded now.
 */
must_check struct error *object_id__open(const struct object_id *id,
					 const struct object_search *search, pid_t pid,
					 struct target **ret, uint64_t *slide);
