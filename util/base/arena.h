/* Memory that is freed all at once, so that plain data can point to itself freely. */
#pragma once

#include <glib.h>

#include "util/base/scope.h"

struct arena;

struct arena *arena__new(void);
void arena__free(struct arena *arena);
DEFINE_AUTOFREE(arena)

/* Returns zeroed memory. */
void *arena__alloc(struct arena *arena, size_t count, size_t size);
#define arena__make(arena, type, count) ((type *)arena__alloc(arena, count, sizeof(type)))

void *arena__copy(struct arena *arena, const void *data, size_t size);
/* NULL stays NULL. */
char *arena__strdup(struct arena *arena, const char *text);
char *arena__printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over @memory, which came from g_malloc(), and returns it. */
void *arena__adopt(struct arena *arena, void *memory);
