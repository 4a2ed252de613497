/* Memory that is freed all at once, so that plain data can point to itself freely. */
#pragma once

#include <glib.h>

#include "util/base/array.h"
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

/* The same for an @object that @release frees. The latest is released first, and NULL never. */
void *arena__defer(struct arena *arena, GDestroyNotify release, void *object);
#define arena__own(arena, release, object) \
	arena__defer(arena, (GDestroyNotify)(void (*)(void))(release), object)

/* Empty containers that last as long as @arena. A table's keys are pointers or numbers, or text. */
#define arena__array(arena, type) arena__own(arena, g_array_unref, array__new(type))
#define arena__ptr_array(arena) arena__own(arena, g_ptr_array_unref, g_ptr_array_new())
#define arena__table(arena) arena__own(arena, g_hash_table_unref, g_hash_table_new(NULL, NULL))
#define arena__text_table(arena) \
	arena__own(arena, g_hash_table_unref, g_hash_table_new(g_str_hash, g_str_equal))
/* A copy of a struct, from its initialisers. */
#define arena__struct(arena, tag, ...) \
	((struct tag *)arena__copy(arena, &(struct tag){ __VA_ARGS__ }, sizeof(struct tag)))
