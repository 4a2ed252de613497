/* Paths inside another root folder. A root is a prefix, and "" is our own. */
#pragma once

/*
 * Returns the real path of @path as a process under @root would see it, with no link leading
 * outside, or NULL with errno set. The caller frees the result.
 */
char *root__real_path(const char *root, const char *path);

/* The same, but the result opens the file from here. */
char *root__locate(const char *root, const char *path);
