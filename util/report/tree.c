#include "util/report/tree.h"

#include "util/base/array.h"
#include "util/hit/open_calls.h"
#include "util/report/fields.h"
#include "util/report/frames.h"

enum {
	INDENT_LIMIT = 48, /* deeper levels are shown as a number */
	SLOW_NS = 1000000,
};

enum line_kind {
	LINE_OPEN,
	LINE_DONE,
	LINE_ABANDONED,
	LINE_END, /* of a call whose first line was printed while it was open */
};

struct line {
	enum line_kind kind;
	uint32_t level;
	bool is_last; /* of its parent's */
	bool failed_first;
	bool follows_call; /* --if does not apply to it, but to the call around it */
	uint64_t time_ns, duration_ns;
	char *text, *stack;
	/* Of a call in a program, whose stack may turn out to be another than its parent's: */
	const struct event *event;
	uint64_t frame, start_ns, end_ns;
};

struct open_call {
	const struct event *event;
	uint64_t time_ns, frame;
	uint32_t depth;
	bool has_returned; /* but a later call in its frame has not */
	bool is_wanted; /* --if holds for it, as far as is known */
	ssize_t line; /* its index among the pending ones, or -1 once it is printed */
};

/* An error that a call has returned to an open one, which may pass it on or handle it. */
struct failure {
	uint32_t level; /* of that open call */
	const char *error;
	ssize_t line; /* of the call in which it arose, or -1 if that is not pending */
};

struct tree {
	const struct report_options *options;
	GArray *lines, *open, *failures;
	GHashTable *abandoned; /* from its start to the index of such a line in a program */
	bool has_switched; /* one of those has returned after all */
	uint64_t now_ns;
};

static void line__exit(void *data)
{
	const struct line *line = data;

	g_free(line->text);
	g_free(line->stack);
}

struct tree *tree__new(const struct report_options *options)
{
	struct tree *tree = g_new(struct tree, 1);

	*tree = (struct tree){ options, array__new(struct line), array__new(struct open_call),
			       array__new(struct failure), g_hash_table_new(NULL, NULL) };
	g_array_set_clear_func(tree->lines, line__exit);
	return tree;
}

void tree__free(struct tree *tree)
{
	g_array_unref(tree->lines);
	g_array_unref(tree->open);
	g_array_unref(tree->failures);
	g_hash_table_unref(tree->abandoned);
	g_free(tree);
}

bool tree__awaits_returns(const struct tree *tree)
{
	return tree->open->len || g_hash_table_size(tree->abandoned);
}

size_t tree__count_pending(const struct tree *tree)
{
	return tree->lines->len;
}

static struct line *line_at(const struct tree *tree, size_t index)
{
	return &g_array_index(tree->lines, struct line, index);
}

static struct open_call *open_at(const struct tree *tree, size_t level)
{
	return &g_array_index(tree->open, struct open_call, level);
}

static struct open_call *innermost(const struct tree *tree)
{
	return tree->open->len ? open_at(tree, tree->open->len - 1) : NULL;
}

static struct line *add_line(struct tree *tree, enum line_kind kind, uint32_t level)
{
	const struct line line = { .kind = kind, .level = level };

	g_array_append_val(tree->lines, line);
	return line_at(tree, tree->lines->len - 1);
}

static void describe(const struct tree *tree, struct line *line, const struct hit *hit)
{
	GString *text = g_string_sized_new(100);

	if (tree->options->json)
		hit__print_json(hit, tree->options, text);
	else
		hit__print_call(hit, line->kind == LINE_END, tree->options, text);
	g_free(line->text);
	line->text = g_string_free(text, false);
	line->time_ns = hit->origin.time_ns - (line->kind == LINE_END ? 0 : hit->duration_ns);
	line->duration_ns = hit->duration_ns;
	line->end_ns = hit->origin.time_ns;
	if (hit->stack && !line->level && !line->stack && !tree->options->json) {
		text = g_string_new(NULL);
		stack__print(hit->stack, 2 * STACK_INDENT, tree->options->output, text);
		line->stack = g_string_free(text, false);
	}
}

static struct failure *last_failure(const struct tree *tree)
{
	return tree->failures->len
		       ? &g_array_index(tree->failures, struct failure, tree->failures->len - 1)
		       : NULL;
}

static void drop_failures(struct tree *tree, uint32_t level)
{
	while (last_failure(tree) && last_failure(tree)->level >= level)
		g_array_set_size(tree->failures, tree->failures->len - 1);
}

/* Whether the line of @call is the last of the first @count, but for those that go with it. */
static bool is_last_call(const struct tree *tree, const struct open_call *call, ssize_t count)
{
	while (count > call->line + 1 && line_at(tree, count - 1)->follows_call)
		count--;
	return call->line >= 0 && call->line == count - 1;
}

/* A call that fails --if is shown only as the way to one that passes. */
static void close_innermost(struct tree *tree)
{
	const struct open_call *call = innermost(tree);

	if (!call->is_wanted && is_last_call(tree, call, tree->lines->len)) {
		g_array_set_size(tree->lines, call->line);
	} else if (call->line >= 0 && !call->has_returned) {
		struct line *line = line_at(tree, call->line);

		line->kind = LINE_ABANDONED;
		line->end_ns = tree->now_ns;
		if (line->event && !line->follows_call)
			g_hash_table_insert(tree->abandoned, GSIZE_TO_POINTER(line->start_ns),
					    GSIZE_TO_POINTER(call->line));
	}
	g_array_set_size(tree->open, tree->open->len - 1);
	drop_failures(tree, tree->open->len);
}

static void close_down_to(struct tree *tree, uint32_t depth)
{
	while (innermost(tree) &&
	       (innermost(tree)->depth >= depth || innermost(tree)->has_returned))
		close_innermost(tree);
}

void tree__abandon(struct tree *tree)
{
	close_down_to(tree, 0);
	g_hash_table_remove_all(tree->abandoned);
}

static void add_call(struct tree *tree, const struct hit *hit)
{
	const struct open_call call = { hit->event,
					hit->origin.time_ns,
					hit->frame,
					hit->depth,
					.is_wanted = !tree->options->query->has_condition,
					.line = tree->lines->len };
	struct line *line = add_line(tree, LINE_OPEN, tree->open->len);

	if (event__is_in_program(hit->event) &&
	    !thread_id__of(&hit->origin, hit->thread).is_goroutine) {
		line->event = hit->event;
		line->frame = hit->frame;
		line->start_ns = hit->origin.time_ns;
	}
	line->follows_call = query__event(tree->options->query, hit->event)->follows_call;
	describe(tree, line, hit);
	g_array_append_val(tree->open, call);
}

static const char *hit__error_name(const struct hit *hit)
{
	const char *name = NULL;

	for (size_t i = 0; i < hit->event->argument_count && !name; i++)
		name = value__error_name(&hit->values[i], hit->event->arguments[i].type);
	return name;
}

/*
 * An error arises in the call that returns it without having got it from a call inside. That call
 * is marked once the error has come up through all the kernel's probed calls around it.
 */
static void note_error(struct tree *tree, uint32_t level, const struct hit *hit, ssize_t line)
{
	struct failure failure = { level - 1, hit__error_name(hit), hit->is_rejected ? -1 : line };

	array_for_each (const struct failure, inner, tree->failures)
		if (inner->level == level && inner->error == failure.error && inner->line >= 0 &&
		    !(hit->is_rejected && line_at(tree, inner->line)->follows_call))
			failure.line = inner->line;
	drop_failures(tree, level);
	if (!failure.error || failure.line < 0)
		return;
	if (!level || event__is_in_program(open_at(tree, level - 1)->event)) {
		line_at(tree, failure.line)->failed_first = true;
		return;
	}
	for (guint i = tree->failures->len; i--;) {
		const struct failure *earlier = &g_array_index(tree->failures, struct failure, i);

		if (earlier->level == failure.level && earlier->error == failure.error)
			g_array_remove_index(tree->failures, i);
	}
	g_array_append_val(tree->failures, failure);
}

static void complete(struct tree *tree, uint32_t level, const struct hit *hit)
{
	struct open_call *call;
	struct line *line;

	while (tree->open->len > level + 1 && innermost(tree)->frame != hit->frame)
		close_innermost(tree);
	call = open_at(tree, level);
	call->has_returned = true;
	call->is_wanted = !hit->is_rejected &&
			  (level || !query__event(tree->options->query, hit->event)->follows_call);
	line = call->line >= 0 ? line_at(tree, call->line) : add_line(tree, LINE_END, level);
	if (call->line >= 0)
		line->kind = LINE_DONE;
	describe(tree, line, hit);
	note_error(tree, level, hit, line - line_at(tree, 0));
	close_down_to(tree, UINT32_MAX);
}

/* Completes a call that seemed left behind. False if @hit is not the return of such a one. */
static bool revive(struct tree *tree, const struct hit *hit)
{
	void *const start = GSIZE_TO_POINTER(hit->origin.time_ns - hit->duration_ns), *index;
	struct line *line;

	if (!g_hash_table_steal_extended(tree->abandoned, start, NULL, &index))
		return false;
	line = line_at(tree, GPOINTER_TO_SIZE(index));
	if (line->event != hit->event)
		return false;
	line->kind = LINE_DONE;
	describe(tree, line, hit);
	tree->has_switched = true;
	return true;
}

void tree__add(struct tree *tree, const struct hit *hit)
{
	const bool follows_call = query__event(tree->options->query, hit->event)->follows_call;
	struct line *line;

	tree->now_ns = hit->origin.time_ns;
	for (size_t level = hit->duration_ns ? tree->open->len : 0; level--;) {
		const struct open_call *call = open_at(tree, level);

		if (call->event == hit->event && !call->has_returned &&
		    call->time_ns == hit->origin.time_ns - hit->duration_ns) {
			complete(tree, level, hit);
			return;
		}
	}
	if (hit->duration_ns && revive(tree, hit))
		return;
	close_down_to(tree, hit->depth);
	if (hit->role == SITE_CALL) {
		add_call(tree, hit);
	} else if (!hit->is_rejected && (!follows_call || tree->open->len)) {
		line = add_line(tree, LINE_DONE, tree->open->len);
		line->follows_call = follows_call;
		describe(tree, line, hit);
		note_error(tree, line->level, hit, tree->lines->len - 1);
	}
}

/* The nearest frame at or above that of @line, among the @alive calls that last as long; or -1. */
static int find_caller(const struct tree *tree, const struct line *line, GArray *alive)
{
	int caller = -1;

	for (guint i = alive->len; i--;) {
		const int index = g_array_index(alive, int, i);
		const struct line *other = line_at(tree, index);

		if (other->end_ns < line->start_ns)
			g_array_remove_index(alive, i);
		else if (other->frame >= line->frame &&
			 (line->kind != LINE_DONE || other->end_ns >= line->end_ns ||
			  other->frame == line->frame) &&
			 (caller < 0 || other->frame < line_at(tree, caller)->frame))
			caller = index;
	}
	return caller;
}

static gboolean append_line(GNode *node, void *lines)
{
	struct line *line = node->data;

	if (line) {
		line->level = g_node_depth(node) - 2;
		g_array_append_val(lines, *line);
		*line = (struct line){ 0 };
	}
	return false;
}

/* With several stacks in a thread, the order of calls does not tell their nesting, but frames do.
 */
static void nest_by_frames(struct tree *tree)
{
	g_autoptr(GPtrArray) nodes = g_ptr_array_new(), path = g_ptr_array_new();
	g_autoptr(GArray) alive = array__new(int), lines = tree->lines;
	GNode *root = g_node_new(NULL);

	for (int i = 0; i < (int)lines->len; i++) {
		struct line *line = line_at(tree, i);
		GNode *parent = line->level && line->level <= path->len
					? path->pdata[line->level - 1]
					: root;

		if (line->event) {
			const int caller = find_caller(tree, line, alive);

			parent = caller < 0 ? root : nodes->pdata[caller];
			g_array_append_val(alive, i);
		}
		g_ptr_array_add(nodes, g_node_prepend_data(parent, line));
		g_ptr_array_set_size(path, (int)MIN(line->level, path->len));
		g_ptr_array_add(path, nodes->pdata[i]);
	}
	g_node_reverse_children(root);
	ptr_array_for_each (GNode, node, nodes)
		g_node_reverse_children(node);
	tree->lines = array__new(struct line);
	g_array_set_clear_func(tree->lines, line__exit);
	g_node_traverse(root, G_PRE_ORDER, G_TRAVERSE_ALL, -1, append_line, tree->lines);
	g_node_destroy(root);
}

/* A call's last line hangs below it, like one more call inside. */
static uint32_t line__indent(const struct line *line)
{
	return MIN(line->level + (line->kind == LINE_END), INDENT_LIMIT);
}

static void mark_last_lines(const struct tree *tree, size_t count)
{
	uint64_t followed = (2ULL << MIN(tree->open->len, INDENT_LIMIT)) - 1; /* a bit per indent */

	while (count--) {
		struct line *line = line_at(tree, count);
		const uint64_t bit = 1ULL << line__indent(line);

		line->is_last = !(followed & bit);
		followed = (followed & (bit - 1)) | bit;
	}
}

static void print_duration(const struct output *output, const struct line *line, GString *out)
{
	if (!line->duration_ns) {
		format__spaces(out, DURATION_WIDTH + 2);
		return;
	}
	output__colour(output, out, line->duration_ns >= SLOW_NS ? COLOUR_SLOW : COLOUR_PLAIN);
	format__duration(out, line->duration_ns, DURATION_WIDTH + 2);
	output__colour(output, out, COLOUR_PLAIN);
}

/* @ended has a bit for each indent whose branch has had its last line. */
static void print_branches(const struct output *output, const struct line *line, uint64_t ended,
			   GString *out)
{
	const uint32_t indent = line__indent(line);

	if (output->has_unicode) {
		output__colour(output, out, COLOUR_QUIET);
		for (uint32_t i = 1; i < indent; i++)
			format__text(out, ended >> i & 1 ? "  " : "│ ");
		format__text(out, !indent ? "" : line->is_last ? "└─" : "├─");
		output__colour(output, out, COLOUR_PLAIN);
	} else {
		format__spaces(out, 2 * indent);
	}
	if (line->level > INDENT_LIMIT)
		g_string_append_printf(out, "[%u] ", line->level);
}

static void print_text(const struct report_options *options, const struct line *line,
		       uint64_t ended, GString *out)
{
	const struct output *output = options->output;

	if (options->shows_wall_clock)
		time__print(line->time_ns, options, out);
	print_duration(output, line, out);
	format__spaces(out, 2);
	print_branches(output, line, ended, out);
	format__text(out, line->text);
	if (line->kind == LINE_OPEN || line->kind == LINE_ABANDONED)
		output__paint(output, out, COLOUR_QUIET,
			      line->kind == LINE_OPEN ? " ..." : " (no return)");
	if (line->failed_first)
		output__paint(output, out, COLOUR_HEADING COLOUR_BAD, "  <- fails here");
	g_string_append_c(out, '\n');
	format__text(out, line->stack ?: "");
}

static void print_json(const struct line *line, GString *out)
{
	if (line->kind == LINE_OPEN)
		return;
	format__text(out, "{\"type\":\"call\"");
	format__text(out, line->text);
	format__json_number(out, "depth", line->level);
	format__text(out, line->kind == LINE_ABANDONED ? ",\"returned\":false" : "");
	format__text(out, line->failed_first ? ",\"fails_here\":true}\n" : "}\n");
}

/* Open calls at the end wait for their returns to say whether --if wants them. */
static size_t count_printable(const struct tree *tree)
{
	ssize_t count = tree->lines->len;

	for (size_t level = tree->open->len; level-- && count;) {
		if (open_at(tree, level)->is_wanted ||
		    !is_last_call(tree, open_at(tree, level), count))
			break;
		count = open_at(tree, level)->line;
	}
	return count;
}

void tree__print(struct tree *tree, GString *out)
{
	const size_t count = count_printable(tree);
	uint64_t ended = 0;

	if (tree->has_switched && !tree->open->len)
		nest_by_frames(tree);
	g_hash_table_remove_all(tree->abandoned);
	mark_last_lines(tree, count);
	for (size_t i = 0; i < count; i++) {
		const struct line *line = line_at(tree, i);
		const uint64_t bit = 1ULL << line__indent(line);

		ended = line->is_last ? ended | bit : ended & ~bit;
		if (tree->options->json)
			print_json(line, out);
		else
			print_text(tree->options, line, ended, out);
	}
	g_array_remove_range(tree->lines, 0, count);
	array_for_each (struct open_call, call, tree->open)
		call->line = MAX(call->line - (ssize_t)count, -1);
	array_for_each (struct failure, failure, tree->failures)
		failure->line = MAX(failure->line - (ssize_t)count, -1);
}
