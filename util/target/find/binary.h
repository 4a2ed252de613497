/* What the names that -x takes can stand for. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "arch/arch.h"

#define DELETED_SUFFIX " (deleted)" /* ends the kernel's path of a file that has none left */

/* Cuts that off @path, and returns whether it was there. */
bool path__strip_deleted(char *path);

/* libc, libc.so and libc.so.6 all name libc.so.6. */
bool library__is_named(const char *file_name, const char *name);
/* Returns the path under @root of the library @name for @arch, or NULL. The caller frees it. */
char *library__find(const char *root, const struct arch *arch, const char *name);

/* The process whose mapped file @path is a link to, or 0. Such a link opens a deleted file too. */
pid_t binary__mapper(const char *path);

/*
 * The real path that @name has for the process @pid, or for probe if that is 0. Only its folder
 * has to exist. With @follows_link unset, a link at its end stays. NULL if there is none; free it.
 */
char *binary__real_path(const char *name, pid_t pid, bool follows_link);
