/* A thread can be preempted between its task_info and its hit, so the two meet by its ID. */
#include "util/hit/task_info.h"

struct task_info_sink {
	struct sink sink;
	GHashTable *by_thread;
};

/* Idle tasks, and those outside the PID namespace, have no ID and go by their CPU. */
static void *key_of(const struct origin *origin)
{
	return GUINT_TO_POINTER(origin->tid ?: ~origin->cpu);
}

static struct error *task_info_sink__task(struct sink *sink, const struct origin *origin,
					  const struct task_info *task)
{
	g_hash_table_insert(((struct task_info_sink *)sink)->by_thread, key_of(origin),
			    g_memdup2(task, sizeof(*task)));
	return NULL;
}

static struct error *task_info_sink__hit(struct sink *sink, const struct hit *hit)
{
	struct hit known = *hit;

	known.task = g_hash_table_lookup(((struct task_info_sink *)sink)->by_thread,
					 key_of(&hit->origin));
	return sink__hit(sink->next, &known);
}

static struct error *task_info_sink__sideband(struct sink *sink, const struct sideband *sideband)
{
	if (sideband->record->type == PERF_RECORD_EXIT)
		g_hash_table_remove(((struct task_info_sink *)sink)->by_thread,
				    key_of(&sideband->origin));
	return sink__sideband(sink->next, sideband);
}

static void task_info_sink__free(struct sink *sink)
{
	g_hash_table_unref(((struct task_info_sink *)sink)->by_thread);
	g_free(sink);
}

struct sink *task_info_sink__new(struct sink *next)
{
	static const struct sink_ops ops = {
		.hit = task_info_sink__hit,
		.sideband = task_info_sink__sideband,
		.task = task_info_sink__task,
		.free = task_info_sink__free,
	};
	struct task_info_sink *table = g_new(struct task_info_sink, 1);

	*table = (struct task_info_sink){ { &ops, next },
					  g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return &table->sink;
}
