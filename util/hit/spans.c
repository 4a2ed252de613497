/*
 * Unlike calls, spans lie on no stack: they overlap, and outlast the thread that began them. So an
 * open one is only an entry in a table, found by its event and the bytes of its keys.
 */
#include "util/hit/spans.h"

#include <inttypes.h>

#include "util/base/proc.h"
#include "util/hit/condition.h"
#include "util/hit/records.h"
#include "util/hit/stack.h"
#include "util/hit/value.h"

enum {
	MEMORY_LIMIT = 256 << 20
};

#define LOST_END "a span began again before it had ended"
#define LOST_KEY "the key could not be read"

struct open_span {
	GList link; /* in the order of their starts */
	GBytes *key;
	const struct span *span;
	size_t size;
	struct hit start; /* which points to the members below */
	char comm[COMM_SIZE];
	struct task_info task;
	struct stack stack;
};

struct spans {
	struct sink sink;
	struct spans_options options;
	GHashTable *by_key; /* owns the struct open_span */
	GQueue open;
	size_t memory;
	uint64_t latest_ns;
	uint64_t replaced; /* and not yet reported */
	GString *key;
	GArray *values;
};

static void open_span__free(void *data)
{
	struct open_span *open = data;

	g_bytes_unref(open->key);
	g_free((void *)open->start.values);
	g_free((void *)open->stack.frames);
	g_free(open);
}

static void spans__remove(struct spans *spans, struct open_span *open)
{
	spans->memory -= open->size;
	g_queue_unlink(&spans->open, &open->link);
	g_hash_table_remove(spans->by_key, open->key);
}

static void append_number(GString *key, uint64_t number)
{
	g_string_append_len(key, (const char *)&number, sizeof(number));
}

/* Sets the key at hand to that of @hit. False if one of @keys has no value. */
static bool load_key(struct spans *spans, const struct span_query *span, const struct expr *keys,
		     const struct hit *hit)
{
	GString *key = g_string_truncate(spans->key, 0);

	append_number(key, span->span->event->index);
	/* Each CPU has an idle task, and all have the ID 0. */
	if (!span->key_count)
		append_number(key, hit->origin.tid ?: ~(uint64_t)hit->origin.cpu);
	if (span->is_per_process)
		append_number(key, hit->origin.pid);
	for (size_t i = 0; i < span->key_count; i++) {
		const struct value value = expr__evaluate(&keys[i], hit);

		if (value.state != VALUE_OK)
			return false;
		append_number(key, type__is_scalar(keys[i].type) ? value.number : value.size);
		if (!type__is_scalar(keys[i].type))
			g_string_append_len(key, value.bytes ?: "", value.size);
	}
	return true;
}

static struct open_span *spans__find(const struct spans *spans)
{
	g_autoptr(GBytes) key = g_bytes_new_static(spans->key->str, spans->key->len);

	return g_hash_table_lookup(spans->by_key, key);
}

static struct error *begin(struct spans *spans, const struct span *span, const struct hit *hit)
{
	const size_t count = event__shown_count(hit->event);
	struct open_span *open = spans__find(spans);

	if (open) {
		spans->replaced++;
		spans__remove(spans, open);
	}
	if (spans->memory >= MEMORY_LIMIT)
		return sink__lost(spans->sink.next, 1, LOST_TABLE_FULL);
	open = g_new(struct open_span, 1);
	*open = (struct open_span){ { open },
				    g_bytes_new(spans->key->str, spans->key->len),
				    span,
				    2 * sizeof(*open) + spans->key->len,
				    { span->event, .role = SITE_RETURN, hit->origin, open->comm,
				      .ip = hit->ip, values__copy(hit->values, count) } };
	g_strlcpy(open->comm, hit->comm ?: "?", sizeof(open->comm));
	if (hit->task) {
		open->task = *hit->task;
		open->start.task = &open->task;
	}
	if (hit->stack) {
		open->stack = (struct stack){ g_memdup2(hit->stack->frames,
							hit->stack->count * sizeof(void *)),
					      hit->stack->count };
		open->start.stack = &open->stack;
		open->size += hit->stack->count * sizeof(void *);
	}
	for (size_t i = 0; i < count; i++)
		open->size += sizeof(struct value) + hit->values[i].size;
	spans->memory += open->size;
	g_queue_push_tail_link(&spans->open, &open->link);
	g_hash_table_insert(spans->by_key, open->key, open);
	return NULL;
}

/* @end is NULL for a span that is still open at @time_ns. */
static struct error *pass(struct spans *spans, const struct open_span *open,
			  const struct span *span, const struct hit *end, uint64_t time_ns)
{
	struct hit whole = open->start;
	struct value *values =
		(void *)g_array_set_size(spans->values, span->event->argument_count)->data;

	for (size_t i = 0; i < span->event->argument_count; i++) {
		const struct hit *side = span->event->arguments[i].at_entry ? &open->start : end;

		values[i] = side && span->sources[i] >= 0
				    ? side->values[span->sources[i]]
				    : (struct value){ .state = VALUE_UNAVAILABLE };
	}
	whole.values = values;
	whole.origin.time_ns = MAX(time_ns, open->start.origin.time_ns + 1);
	whole.duration_ns = whole.origin.time_ns - open->start.origin.time_ns;
	whole.depth = UINT32_MAX; /* below all calls that are open */
	return sink__hit(spans->sink.next, &whole);
}

static struct error *end(struct spans *spans, const struct span *span, const struct hit *hit)
{
	struct open_span *open = spans__find(spans);
	struct error *err;

	if (!open)
		return NULL;
	err = spans->options.reports_open ? NULL
					  : pass(spans, open, span, hit, hit->origin.time_ns);
	spans__remove(spans, open);
	return err;
}

/* One hit may be both an end and a start, as sched_switch is. */
static struct error *spans__hit(struct sink *sink, const struct hit *hit)
{
	struct spans *spans = (struct spans *)sink;
	const struct event_query *query = query__event(spans->options.query, hit->event);

	spans->latest_ns = hit->origin.time_ns;
	if (!hit->event->is_internal)
		return sink__hit(sink->next, hit);
	if (hit->role == SITE_CALL || !query->ends)
		return NULL;
	ptr_array_for_each (const struct span_query, span, query->ends)
		TRY(load_key(spans, span, span->end_keys, hit)
			    ? end(spans, span->span, hit)
			    : sink__lost(sink->next, 1, LOST_KEY));
	ptr_array_for_each (const struct span_query, span, query->starts)
		TRY(load_key(spans, span, span->start_keys, hit)
			    ? begin(spans, span->span, hit)
			    : sink__lost(sink->next, 1, LOST_KEY));
	return NULL;
}

/* Among lost hits may be an end and the next start, which would make one long span of two. */
static struct error *spans__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct spans *spans = (struct spans *)sink;

	if (!strcmp(reason, LOST_RING_FULL) && !spans->options.reports_open) {
		count += spans->open.length;
		while (spans->open.head)
			spans__remove(spans, spans->open.head->data);
	}
	return sink__lost(sink->next, count, reason);
}

static struct error *pass_open(struct spans *spans, uint64_t time_ns)
{
	for (const GList *link = spans->open.head; link && spans->options.reports_open;
	     link = link->next) {
		const struct open_span *open = link->data;

		TRY(pass(spans, open, open->span, NULL, time_ns));
	}
	TRY(sink__lost(spans->sink.next, spans->replaced, LOST_END));
	spans->replaced = 0;
	return NULL;
}

static struct error *spans__interval(struct sink *sink, uint64_t time_ns)
{
	return pass_open((struct spans *)sink, time_ns) ?: sink__interval(sink->next, time_ns);
}

static struct error *spans__finish(struct sink *sink)
{
	struct spans *spans = (struct spans *)sink;
	const guint count = spans->open.length;

	TRY(pass_open(spans, spans->options.is_live ? kernel_clock__now_ns() : spans->latest_ns));
	TRY(sink__finish(sink->next));
	if (count && !spans->options.reports_open)
		log__note(spans->options.log, "%u %s not ended; --open reports those.", count,
			  count == 1 ? "span had" : "spans had");
	return NULL;
}

static void spans__free(struct sink *sink)
{
	struct spans *spans = (struct spans *)sink;

	g_hash_table_unref(spans->by_key);
	g_string_free(spans->key, true);
	g_array_unref(spans->values);
	g_free(spans);
}

struct sink *spans_sink__new(const struct spans_options *options, struct sink *next)
{
	static const struct sink_ops ops = { .hit = spans__hit,
					     .lost = spans__lost,
					     .interval = spans__interval,
					     .finish = spans__finish,
					     .free = spans__free };
	struct spans *spans = g_new(struct spans, 1);

	*spans = (struct spans){ { &ops, next },
				 *options,
				 g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL,
						       open_span__free),
				 .key = g_string_new(NULL),
				 .values = array__new(struct value) };
	return &spans->sink;
}
