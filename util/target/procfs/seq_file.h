/*
 * A list whose lines the kernel formats as they are read. stdio would seek when it closes one that
 * is not read to its end, and the kernel would format it all again.
 */
#pragma once

#include <stdint.h>

#include "util/base/scope.h"

struct seq_file;

/* Returns NULL and sets errno if it cannot be opened. */
struct seq_file *seq_file__open(const char *path);
void seq_file__free(struct seq_file *file);
DEFINE_AUTOFREE(seq_file)

/* Returns the next line without its newline, valid until the next call, or NULL at the end. */
char *seq_file__line(struct seq_file *file);

/* Reads the lower-case hex digits at *@text, much quicker than strtoull(). */
uint64_t seq_file__take_address(char **text);
