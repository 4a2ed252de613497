/*
 * A list whose lines the kernel formats as they are read. stdio would seek when it closes one that
 * is not read to its end, and the kernel would format it all again.
 */
#pragma once

#include <stdint.h>

#include "util/base/scope.h"

struct listing_file;

/* Returns NULL and sets errno if it cannot be opened. */
struct listing_file *listing_file__open(const char *path);
void listing_file__free(struct listing_file *file);
DEFINE_AUTOFREE(listing_file)

/* Returns the next line without its newline, valid until the next call, or NULL at the end. */
char *listing_file__line(struct listing_file *file);

/* Reads the lower-case hex digits at *@text, much quicker than strtoull(). */
uint64_t listing__take_address(char **text);
