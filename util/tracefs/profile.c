#include "util/tracefs/profile.h"

#include <string.h>

/* Cuts the last word off @row. */
static const char *take_last(char *row)
{
	char *space = strrchr(g_strchomp(row), ' ');

	if (!space)
		return "";
	*space = '\0';
	return space + 1;
}

/* A row is " NAME HITS MISSES" for a kprobe, and " PATH NAME HITS" for a uprobe. */
uint64_t profile__count_hits(struct tracefs *tracefs, enum probe_kind kind, GHashTable *names)
{
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t sum = 0;

	if (g_hash_table_size(names))
		error__free(tracefs__read(
			tracefs, kind == PROBE_KERNEL ? "kprobe_profile" : "uprobe_profile", text));
	for (char *rest = text->str, *row; (row = strsep(&rest, "\n"));) {
		uint64_t hits;

		if (kind == PROBE_KERNEL)
			take_last(row);
		hits = strtoull(take_last(row), NULL, 10);
		sum += g_hash_table_contains(names, take_last(row)) ? hits : 0;
	}
	return sum;
}
