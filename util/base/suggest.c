#include "util/base/suggest.h"

#include <string.h>

#include "util/base/array.h"

enum {
	MOST_SHOWN = 3,
	LONGEST_COMPARED = 128,
	MOST_EDITS = 3
};

struct suggestion {
	size_t distance;
	char *name;
};

struct suggestions {
	const char *wanted;
	size_t length;
	size_t most_edits;
	GArray *best; /* of struct suggestion, nearest first */
};

static void candidate__clear(void *candidate)
{
	g_free(((struct suggestion *)candidate)->name);
}

struct suggestions *suggestions__new(const char *wanted)
{
	struct suggestions *suggestions = g_new(struct suggestions, 1);
	const size_t length = strlen(wanted);

	*suggestions = (struct suggestions){ wanted, length, CLAMP(length / 3, 1, MOST_EDITS),
					     array__new(struct suggestion) };
	g_array_set_clear_func(suggestions->best, candidate__clear);
	return suggestions;
}

void suggestions__free(struct suggestions *suggestions)
{
	if (suggestions)
		g_array_unref(suggestions->best);
	g_free(suggestions);
}

/* Edits from @a to @b, where a swap of neighbours is one and case is free; at most @limit + 1. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length,
			    size_t limit)
{
	unsigned char rows[3][LONGEST_COMPARED + 1] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (unsigned char)j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned char *row = rows[i % 3];
		const unsigned char *last = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		size_t least = i;

		row[0] = (unsigned char)i;
		for (size_t j = 1; j <= b_length; j++) {
			const int change = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
			int cost = MIN(MIN(last[j], row[j - 1]) + 1, last[j - 1] + change);

			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost = MIN(cost, older[j - 2] + 1);
			row[j] = (unsigned char)cost;
			least = MIN(least, row[j]);
		}
		if (least > limit)
			return limit + 1;
	}
	return rows[a_length % 3][b_length];
}

static int candidate__compare(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;

	return a->distance != b->distance ? COMPARE(a->distance, b->distance)
					  : strcmp(a->name, b->name);
}

void suggestions__offer(struct suggestions *suggestions, const char *name)
{
	const size_t length = strlen(name), limit = suggestions->most_edits;
	struct suggestion candidate;

	if (MAX(length, suggestions->length) > LONGEST_COMPARED ||
	    length > suggestions->length + limit || suggestions->length > length + limit ||
	    !strcmp(name, suggestions->wanted))
		return;
	candidate.distance =
		edit_distance(name, length, suggestions->wanted, suggestions->length, limit);
	if (candidate.distance > limit)
		return;
	array_for_each (struct suggestion, known, suggestions->best)
		if (!strcmp(known->name, name))
			return;
	candidate.name = g_strdup(name);
	g_array_append_val(suggestions->best, candidate);
	g_array_sort(suggestions->best, candidate__compare);
	g_array_set_size(suggestions->best, MIN(suggestions->best->len, MOST_SHOWN));
}

struct error *suggestions__hint(const struct suggestions *suggestions, struct error *err)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const GArray *best = suggestions->best;

	for (guint i = 0; i < best->len; i++) {
		if (i)
			g_string_append(names, i + 1 == best->len ? " or " : ", ");
		g_string_append(names, g_array_index(best, struct suggestion, i).name);
	}
	return best->len ? error__hint(err, "Did you mean %s?", names->str) : err;
}
