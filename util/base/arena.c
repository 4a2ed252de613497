#include "util/base/arena.h"

#include "util/base/text.h"

enum {
	CHUNK_SIZE = 1000
};

struct deferred {
	GDestroyNotify release;
	void *object;
};

struct arena {
	GPtrArray *blocks;
	GStringChunk *strings;
	GArray *deferred;
};

struct arena *arena__new(void)
{
	struct arena *arena = g_new(struct arena, 1);

	arena->blocks = g_ptr_array_new_with_free_func(g_free);
	arena->deferred = array__new(struct deferred);
	arena->strings = g_string_chunk_new(CHUNK_SIZE);
	return arena;
}

void arena__free(struct arena *arena)
{
	if (!arena)
		return;
	for (guint i = arena->deferred->len; i--;) {
		const struct deferred *latest = &g_array_index(arena->deferred, struct deferred, i);

		latest->release(latest->object);
	}
	g_array_unref(arena->deferred);
	g_ptr_array_unref(arena->blocks);
	g_string_chunk_free(arena->strings);
	g_free(arena);
}

void *arena__adopt(struct arena *arena, void *memory)
{
	if (memory)
		g_ptr_array_add(arena->blocks, memory);
	return memory;
}

void *arena__defer(struct arena *arena, GDestroyNotify release, void *object)
{
	if (object)
		array__push(arena->deferred, deferred, release, object);
	return object;
}

void *arena__alloc(struct arena *arena, size_t count, size_t size)
{
	return arena__adopt(arena, g_malloc0_n(count, size));
}

void *arena__copy(struct arena *arena, const void *data, size_t size)
{
	return arena__adopt(arena, g_memdup2(data, size));
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return text ? g_string_chunk_insert(arena->strings, text) : NULL;
}

char *arena__printf(struct arena *arena, const char *format, ...)
{
	return arena__adopt(arena, text__from_varargs(format));
}
