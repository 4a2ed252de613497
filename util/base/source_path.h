/* The paths of source files, as compilers record them. */
#pragma once

#include <stdbool.h>

/* Whether two recorded paths name one file, although either may be relative. */
bool source_path__same(const char *a, const char *b);

/* Puts the build @folder, which may be NULL, before a relative @path. Free the result. */
char *source_path__join(const char *folder, const char *path);
const char *source_path__last_part(const char *path);
/* Whether @path under @folder ends in @suffix, by characters, as a definition's SRC must. It may be
 * a glob. */
bool source_path__matches(const char *folder, const char *path, const char *suffix);
