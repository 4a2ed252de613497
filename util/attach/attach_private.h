/* What an attachment shares with the code that chooses its ways. */
#pragma once

#include "util/attach/backend.h"

struct attachment {
	struct attach_options options;
	struct arena *arena;
	GPtrArray *batches;
	GArray *pending;
	size_t served[WAY_LIMIT];
	struct live_group *group;
	struct task_filter *task_filter;
};

/* Sets @pending, which the attachment then owns, and @served. */
must_check struct error *attachment__place_probes(struct attachment *attachment);

/* Frees all but the first @keep. */
void attachment__free_batches(struct attachment *attachment, size_t keep);

/* How many probes the ways of that name serve, or with NULL all ways. */
size_t attachment__count(const struct attachment *attachment, const char *way_name);
