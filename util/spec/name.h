/* What the parsers of util/spec share. */
#pragma once

#include "util/spec/spec.h"

/* Starts the text of every syntax error, since scripts look for it. */
#define semantic_error(...) error__new(ERROR_SPEC, "Semantic error :" __VA_ARGS__)

/*
 * Reads from *@at up to a suffix, white space or the end, and moves *@at there. *@ret is a glob in
 * which all that was quoted, escaped or plainly part of a C++, Rust or Go name is literal.
 */
must_check struct error *name__scan(struct arena *arena, const char **at, const char **ret);
/* The same for a path: no glob, and its brackets need not pair. */
must_check struct error *name__scan_path(struct arena *arena, const char **at, const char **ret);

/* Whether @name is likelier a source file (t.c, bits/vector) than a function (main.run). */
bool name__is_source(const char *name);

/* Reads a decimal, 0x hexadecimal or 0 octal number of at most @max, and moves *@at past it. */
bool number__scan(const char **at, uint64_t max, uint64_t *ret);

/* Refuses a definition or range that is past the length limit or holds a control character. */
must_check struct error *spec__check_text(const char *text);

/* Parses [[GROUP:]EVENT=]POINT into @spec, and moves *@at past it. */
must_check struct error *point__parse(struct arena *arena, const char **at, struct spec *spec);
must_check struct error *arg_spec__parse(struct arena *arena, const char *word,
					 struct arg_spec *ret);
