/* Where a report goes: a buffer in front of a descriptor, and what that can show. */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/report/format.h"

struct output {
	GString *text; /* not yet written */
	int fd;
	char *path; /* NULL for standard output */
	bool is_terminal; /* one that can move its cursor */
	bool has_messages; /* standard error goes to the same file */
	bool has_colour, has_unicode;
	unsigned int columns, rows;
};

/* Creates @path, or takes standard output if that is NULL. */
must_check struct error *output__open(const char *path, struct output **ret);
void output__free(struct output *output);
DEFINE_AUTOFREE(output)

/* Reads the terminal's size again. */
void output__measure(struct output *output);

must_check struct error *output__flush(struct output *output);

/* Flushes if enough has gathered. Call it between lines. */
must_check static inline struct error *output__drain(struct output *output)
{
	return output->text->len >= 1 << 16 ? output__flush(output) : NULL;
}

/* Whether @fd is a terminal, and NO_COLOR does not forbid colour. */
bool fd__takes_colour(int fd);

#define COLOUR_PLAIN "\033[m"
#define COLOUR_HEADING "\033[1m"
#define COLOUR_QUIET "\033[2m"
#define COLOUR_BAD "\033[31m"
#define COLOUR_SLOW "\033[33m"
#define COLOUR_SOURCE "\033[34m"
#define COLOUR_EVENT "\033[36m"

static inline void output__colour(const struct output *output, GString *out, const char *colour)
{
	if (output->has_colour)
		format__text(out, colour);
}

static inline void output__paint(const struct output *output, GString *out, const char *colour,
				 const char *text)
{
	output__colour(output, out, colour);
	format__text(out, text);
	output__colour(output, out, COLOUR_PLAIN);
}
