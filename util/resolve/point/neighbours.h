/* The lines that, by the text of C, C++ or Rust, run exactly as often as another. */
#pragma once

#include "util/resolve/point/source.h"

struct neighbour {
	unsigned int line;
	bool is_past_call; /* a call or a macro on the way there might leave */
};

/* Appends a struct neighbour for each, the likeliest first. None unless @line is a whole statement.
 */
void source__list_neighbours(const struct source *source, unsigned int line, GArray *neighbours);
