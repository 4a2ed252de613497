#include "cmd/live/progress.h"

#include <stdio.h>

#define ERASE_LINE "\r\033[K"

enum {
	FIRST_DRAWING_US = 500 * 1000,
	REDRAWING_US = 100 * 1000,
};

static void show(struct progress *progress, const char *verb, size_t done, size_t total)
{
	struct progress_line *line = (struct progress_line *)progress;
	const int64_t now = g_get_monotonic_time();

	if (!verb) {
		if (line->is_drawn)
			fputs(ERASE_LINE, stderr);
		*line = (struct progress_line){ .progress = *progress };
	} else if (!line->due_us) {
		line->due_us = now + FIRST_DRAWING_US;
	} else if (now >= line->due_us || (line->is_drawn && done == total)) {
		fprintf(stderr, ERASE_LINE "%s probes: %zu of %zu", verb, done, total);
		line->due_us = now + REDRAWING_US;
		line->is_drawn = true;
	}
}

struct progress *progress_line__init(struct progress_line *line, const struct options *options)
{
	*line = (struct progress_line){ .progress = { show } };
	if (!isatty(STDERR_FILENO) || options->log.level < LOG_LEVEL_NOTE ||
	    !g_strcmp0(g_getenv("TERM"), "dumb"))
		return NULL;
	return &line->progress;
}
