/* Finding and reading the source files that debug data names. */
#pragma once

#include "util/resolve/core/resolver.h"

struct source {
	char *path; /* where it was found */
	char *bytes;
	size_t size;
	GArray *starts; /* of size_t: where each line starts, and then @size */
};

/* @recorded is the path as @die's unit has it. */
must_check struct error *source__open(struct resolver *resolver, Dwarf_Die *die,
				      const char *recorded, struct source **ret);
/* The same without a download, or NULL. @resolver owns it. */
const struct source *source__at_hand(struct resolver *resolver, Dwarf_Die *die,
				     const char *recorded);
void source__free(struct source *source);
DEFINE_AUTOFREE(source)

static inline unsigned int source__line_count(const struct source *source)
{
	return source->starts->len - 1;
}

/* Returns line @number, from 1, as it is in the file, but for its line feed. */
const char *source__line(const struct source *source, unsigned int number, size_t *length);

/* Whether a word or an operator begins there, as one does wherever a line table points. */
bool source__starts_token(const struct source *source, unsigned int line, unsigned int column);

/* Its text with spaces for each comment, and a 0 and spaces for each literal. Free it. */
char *source__bare_text(const struct source *source);

/* Appends the number of each line that @pattern matches, when neither has white space. */
void source__match(const struct source *source, const char *pattern, GArray *numbers);
