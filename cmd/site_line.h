/* One site of a kept event, as -a, -D and -l show it. */
#pragma once

#include "util/plan/plan.h"

struct site_line {
	const char *group, *name;
	const char *point; /* in the terms of a definition */
	const char *target; /* a module's name or a binary's path; NULL for the kernel */
	const char *arguments; /* for people, each after a space */
	/* For JSON alone: */
	const char *definition; /* the line of tracefs */
	const char *const *words;
	size_t word_count;
	const char *symbol, *file; /* or NULL */
	uint64_t offset;
	unsigned int line;
	bool is_return;
};

/* Appends "  GROUP:EVENT (on POINT in TARGET with ARGS)", or a JSON line of type "site". */
void site_line__print(const struct site_line *line, bool json, GString *out);
/* The same for each site of @plan. */
void plan__print_sites(const struct plan *plan, bool json, GString *out);

/* Returns a site's line of tracefs to be shown, with a path that tracefs cannot take escaped. */
char *site__show_line(const struct site *site, const struct event *event);
