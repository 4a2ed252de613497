#include "util/base/arena.h"

#include "util/base/text.h"

enum {
	CHUNK_SIZE = 1000
};

struct deferred {
	GDestroyNotify release;
	void *object;
	struct deferred *earlier;
};

struct arena {
	GPtrArray *blocks;
	GStringChunk *strings;
	struct deferred *latest;
};

struct arena *arena__new(void)
{
	struct arena *arena = g_new0(struct arena, 1);

	arena->blocks = g_ptr_array_new_with_free_func(g_free);
	arena->strings = g_string_chunk_new(CHUNK_SIZE);
	return arena;
}

void arena__free(struct arena *arena)
{
	if (!arena)
		return;
	for (const struct deferred *at = arena->latest; at; at = at->earlier)
		at->release(at->object);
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
		arena->latest =
			arena__copy(arena, &(struct deferred){ release, object, arena->latest },
				    sizeof(struct deferred));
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
