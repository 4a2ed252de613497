/*
 * --graph: a tree for each thread. A tree is printed when its outermost call returns, so that
 * threads do not cut into each other and each result stands beside its call.
 */
#include "util/base/array.h"
#include "util/hit/calls.h"
#include "util/hit/open_calls.h"
#include "util/report/fields.h"
#include "util/report/losses.h"
#include "util/report/tree.h"

/* Past any of these, a tree is printed as far as it goes. */
enum {
	PENDING_LIMIT = 1 << 16,
	TERMINAL_PATIENCE_US = 1000000,
	FILE_PATIENCE_US = 10000000,
};

struct thread_tree {
	struct thread_id id;
	struct tree *tree;
	GString *title;
	int64_t waiting_since_us; /* when its pending lines were first seen waiting, or 0 */
};

struct graph {
	struct sink sink;
	struct report_options options;
	GHashTable *threads; /* of struct thread_tree, each with open calls */
	size_t pending;
	GString *last_title, *lines;
	GArray *losses;
};

static void thread_tree__free(void *data)
{
	struct thread_tree *thread = data;

	tree__free(thread->tree);
	g_string_free(thread->title, true);
	g_free(thread);
}

static struct thread_tree *find_thread(struct graph *graph, const struct hit *hit)
{
	const struct thread_id id =
		hit->entry_tid ? (struct thread_id){ hit->origin.pid, false, hit->entry_tid }
			       : thread_id__of(&hit->origin, hit->thread);
	struct thread_tree *thread = g_hash_table_lookup(graph->threads, &id);

	if (!thread) {
		thread = g_new(struct thread_tree, 1);
		*thread = (struct thread_tree){ id, tree__new(&graph->options), g_string_new(NULL),
						0 };
		g_hash_table_add(graph->threads, thread);
	}
	if (!tree__count_pending(thread->tree)) {
		hit__print_task(hit, g_string_truncate(thread->title, 0));
		if (id.is_goroutine) {
			format__text(thread->title, " goroutine ");
			format__hex(thread->title, id.id);
		}
	}
	return thread;
}

static void print_thread(struct graph *graph, struct thread_tree *thread)
{
	const struct output *output = graph->options.output;

	graph->pending -= tree__count_pending(thread->tree);
	tree__print(thread->tree, g_string_truncate(graph->lines, 0));
	graph->pending += tree__count_pending(thread->tree);
	thread->waiting_since_us = 0;
	if (graph->lines->len && !graph->options.json &&
	    !g_string_equal(thread->title, graph->last_title)) {
		format__text(output->text, graph->last_title->len ? "\n" : "");
		output__paint(output, output->text, COLOUR_HEADING, thread->title->str);
		g_string_append_c(output->text, '\n');
		g_string_assign(graph->last_title, thread->title->str);
	}
	format__bytes(output->text, graph->lines->str, graph->lines->len);
}

/* Adds @hit to the tree, or ends the tree if there is none. */
static void grow(struct graph *graph, struct thread_tree *thread, const struct hit *hit)
{
	graph->pending -= tree__count_pending(thread->tree);
	if (hit)
		tree__add(thread->tree, hit);
	else
		tree__abandon(thread->tree);
	graph->pending += tree__count_pending(thread->tree);
	if (!tree__awaits_returns(thread->tree) || graph->pending >= PENDING_LIMIT)
		print_thread(graph, thread);
	if (!tree__awaits_returns(thread->tree))
		g_hash_table_remove(graph->threads, thread);
}

static int thread_tree__compare(const void *left, const void *right)
{
	const struct thread_tree *a = left, *b = right;

	return COMPARE(a->id.pid, b->id.pid) ?: COMPARE(a->id.id, b->id.id);
}

static GList *list_threads(const struct graph *graph)
{
	return g_list_sort(g_hash_table_get_keys(graph->threads), thread_tree__compare);
}

static void print_threads(struct graph *graph)
{
	g_autoptr(GList) threads = list_threads(graph);

	for (const GList *link = threads; link; link = link->next)
		print_thread(graph, link->data);
}

static struct error *graph__hit(struct sink *sink, const struct hit *hit)
{
	struct graph *graph = (struct graph *)sink;

	if (!graph->options.max_depth || hit->depth <= graph->options.max_depth)
		grow(graph, find_thread(graph, hit), hit);
	return output__drain(graph->options.output);
}

static struct error *graph__sideband(struct sink *sink, const struct sideband *sideband)
{
	struct graph *graph = (struct graph *)sink;
	const struct task_record *task = (const void *)sideband->record;
	struct thread_tree *thread;

	if (sideband->record->type != PERF_RECORD_EXIT)
		return NULL;
	thread = g_hash_table_lookup(graph->threads,
				     &(struct thread_id){ task->pid, false, task->tid });
	if (thread)
		grow(graph, thread, NULL);
	return output__drain(graph->options.output);
}

static struct error *graph__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct graph *graph = (struct graph *)sink;

	losses__add(graph->losses, count, reason);
	/* The trees show missed returns where they are, so their number can wait for the end. */
	if (!count || loss__is_of_returns(reason))
		return NULL;
	print_threads(graph);
	loss__print(&(struct loss){ reason, count }, &graph->options, graph->options.output->text);
	return output__drain(graph->options.output);
}

static struct error *graph__idle(struct sink *sink)
{
	struct graph *graph = (struct graph *)sink;
	struct output *output = graph->options.output;
	const int64_t now = g_get_monotonic_time();
	const int64_t patience = output->is_terminal ? TERMINAL_PATIENCE_US : FILE_PATIENCE_US;
	g_autoptr(GList) threads = graph->pending ? list_threads(graph) : NULL;

	for (const GList *link = threads; link; link = link->next) {
		struct thread_tree *thread = link->data;

		if (!thread->waiting_since_us && tree__count_pending(thread->tree))
			thread->waiting_since_us = now;
		else if (thread->waiting_since_us && now - thread->waiting_since_us >= patience)
			print_thread(graph, thread);
	}
	return output__flush(output);
}

static struct error *graph__finish(struct sink *sink)
{
	struct graph *graph = (struct graph *)sink;
	g_autoptr(GList) threads = list_threads(graph);

	for (const GList *link = threads; link; link = link->next)
		grow(graph, link->data, NULL);
	array_for_each (const struct loss, loss, graph->losses) {
		if (loss__is_of_returns(loss->reason))
			loss__print(loss, &graph->options, graph->options.output->text);
	}
	TRY(output__flush(graph->options.output));
	losses__warn(graph->losses, &graph->options);
	return NULL;
}

static void graph__free(struct sink *sink)
{
	struct graph *graph = (struct graph *)sink;

	error__free(output__flush(graph->options.output));
	output__free(graph->options.output);
	g_hash_table_unref(graph->threads);
	g_string_free(graph->last_title, true);
	g_string_free(graph->lines, true);
	g_array_unref(graph->losses);
	g_free(graph);
}

struct sink *graph_report__new(const struct report_options *options)
{
	static const struct sink_ops ops = {
		.hit = graph__hit,
		.sideband = graph__sideband,
		.lost = graph__lost,
		.idle = graph__idle,
		.finish = graph__finish,
		.free = graph__free,
	};
	struct graph *graph = g_new(struct graph, 1);

	*graph = (struct graph){
		.sink.ops = &ops,
		.options = *options,
		.threads = g_hash_table_new_full(thread_id__hash, thread_id__equal,
						 thread_tree__free, NULL),
		.last_title = g_string_new(NULL),
		.lines = g_string_new(NULL),
		.losses = array__new(struct loss),
	};
	return &graph->sink;
}
