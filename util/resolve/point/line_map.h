/* Which line of one instance each instruction belongs to. All of the instance's lines share it. */
#pragma once

#include "util/resolve/code/cfg.h"
#include "util/resolve/dwarf/rows.h"

/* That of an instruction of another file or another function. */
#define LINE_FOREIGN UINT_MAX

/* An is_stmt row. */
struct line_start {
	uint64_t address;
	unsigned int view, line, column;
	int block;
};

struct line_map {
	const struct cfg *cfg;
	Dwarf_Die function, subprogram;
	const char *file;
	struct line_rows rows;
	unsigned int *lines; /* for each instruction; 0 for one that has none */
	GArray *headings; /* the lines at which the functions within it are declared */
	GArray *starts; /* see line_map__starts() */
};

/* For the lines of @file in the instance of @srcloc. */
struct line_map *line_map__new(struct resolver *resolver, const struct srcloc *srcloc,
			       const char *file);
void line_map__free(struct line_map *map);
DEFINE_AUTOFREE(line_map)

/* The line before which the function that holds @line must end. */
unsigned int line_map__bottom(const struct line_map *map, unsigned int line);
/* Each struct line_start of the file in the whole subprogram. */
const GArray *line_map__starts(struct line_map *map);
