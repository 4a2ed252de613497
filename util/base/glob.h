/* Globs as perf writes them: `*`, `?`, `[a-z]`, `[!a-z]`, and `\` before a literal character. */
#pragma once

#include <stdbool.h>

bool glob__match(const char *glob, const char *text);
/* Whether @glob has a wildcard, and so can match more than one text. */
bool glob__is_wild(const char *glob);

/* The caller frees these results. */
char *glob__unescape(const char *glob);
/* A glob that matches @text alone. */
char *glob__escape(const char *text);
/* Returns the text up to the next wildcard, for the caller to free, and leaves *@glob there. */
char *glob__take_literal(const char **glob);
