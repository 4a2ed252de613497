/* tracefs can quote nothing, so a file with a space or a # in its path needs another name. */
#pragma once

#include "util/base/error.h"

/* Whether @path can stand in a definition as it is. */
bool path__suits_tracefs(const char *path);

struct path_aliases;

struct path_aliases *path_aliases__new(void);
void path_aliases__free(struct path_aliases *aliases);

/* Gives @path itself if it suits tracefs, or else an alias that works while @aliases lives. */
must_check struct error *path_aliases__get(struct path_aliases *aliases, const char *path,
					   const char **ret);

/*
 * Returns the path behind one that tracefs lists, for the caller to free. That is NULL for a
 * descriptor of some process that is long gone.
 */
char *path__from_listing(const char *listed);
