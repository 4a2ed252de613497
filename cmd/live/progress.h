/* A line on the terminal that shows how far a slow attach or removal has come. */
#pragma once

#include "cmd/options.h"
#include "util/attach/attachment.h"

struct progress_line {
	struct progress progress;
	int64_t due_us; /* of the next drawing; 0 between steps */
	bool is_drawn;
};

/* Returns NULL, for no progress, unless standard error is a terminal and notes are shown. */
struct progress *progress_line__init(struct progress_line *line, const struct options *options);
