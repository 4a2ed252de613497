/* Lines on a terminal that are redrawn in place while a run lasts. */
#pragma once

#include "util/report/output.h"

struct panel {
	struct output *output;
	/* The panel keeps to the bottom, and what others write scrolls above it. */
	bool is_docked;
	unsigned int height; /* of what is shown */
};

/* How many lines fit now. */
unsigned int panel__room(struct panel *panel);
/* Each adds to the output's text. Lines that do not fit are cut. */
void panel__draw(struct panel *panel, const char *lines);
void panel__erase(struct panel *panel);
