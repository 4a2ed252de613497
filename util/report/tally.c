#include "util/report/tally.h"

#include "util/base/array.h"
#include "util/base/text.h"
#include "util/hit/condition.h"
#include "util/report/fields.h"
#include "util/report/frames.h"

enum {
	MEMORY_LIMIT = 128 << 20,
	ROW_OVERHEAD = 32, /* in the hash table */
};

/* An event's view of --by. */
struct event_keys {
	struct expr *keys;
	struct argument *arguments; /* their names and types */
	size_t count; /* without the stack */
	bool has_stack;
	struct row *last_row;
};

struct tally {
	const struct report_options *options;
	bool with_latency;
	struct arena *arena;
	size_t memory;
	GHashTable *rows;
	GArray *events; /* of struct event_keys, by the event's index */
	struct value *values; /* room for one hit's keys */
	GString *identity, *text; /* of the latest keys */
};

static guint row__hash(const void *data)
{
	const struct row *row = data;
	guint hash = row->event->index;

	for (size_t i = 0; i < row->identity_size; i++)
		hash = (hash + (uint8_t)row->identity[i]) * 0x9e3779b1U;
	return hash;
}

static gboolean row__equal(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->event == b->event && a->identity_size == b->identity_size &&
	       !memcmp(a->identity, b->identity, a->identity_size);
}

struct tally *tally__new(const struct report_options *options, bool with_latency)
{
	struct tally *tally = g_new0(struct tally, 1);

	tally->options = options;
	tally->with_latency = with_latency;
	tally->arena = arena__new();
	tally->rows = g_hash_table_new(row__hash, row__equal);
	tally->events = array__new(struct event_keys);
	tally->values = arena__make(tally->arena, struct value, options->query->key_count);
	tally->identity = g_string_new(NULL);
	tally->text = g_string_new(NULL);
	return tally;
}

void tally__free(struct tally *tally)
{
	g_string_free(tally->identity, true);
	g_string_free(tally->text, true);
	g_array_unref(tally->events);
	g_hash_table_unref(tally->rows);
	arena__free(tally->arena);
	g_free(tally);
}

static struct event_keys *find_keys(struct tally *tally, const struct event *event)
{
	const struct report_options *options = tally->options;
	struct event_keys *found;

	if (event->index >= tally->events->len)
		g_array_set_size(tally->events, event->index + 1);
	found = &g_array_index(tally->events, struct event_keys, event->index);
	if (found->keys || !options->query->key_count)
		return found;
	found->keys = arena__make(tally->arena, struct expr, options->query->key_count);
	found->arguments = arena__make(tally->arena, struct argument, options->query->key_count);
	for (size_t i = 0; i < options->query->key_count; i++) {
		const struct expr key = query__event(options->query, event)->keys[i];

		found->has_stack |= key.op == EXPR_STACK;
		if (key.op == EXPR_STACK)
			continue;
		found->keys[found->count] = key;
		found->arguments[found->count++] =
			(struct argument){ .name = options->query->keys[i].name, .type = key.type };
	}
	return found;
}

static void print_key(const struct tally *tally, const struct expr *key, const struct value *value)
{
	if (key->op == EXPR_NEVER) {
		format__text(tally->text, "-");
	} else if (key->op == EXPR_COMM && value->state == VALUE_OK) {
		text__append_safe(tally->text, value->bytes, value->size, "");
	} else {
		value__print(value, key->type,
			     &(struct value_style){ false, tally->options->symbolizer },
			     tally->text);
	}
}

static void print_json(struct tally *tally, const struct event_keys *keys,
		       const struct value *values, const struct stack *stack)
{
	GString *out = tally->text;

	format__text(out, ",\"by\":{");
	values__print_json(keys->arguments, values, keys->count, tally->options, out);
	if (stack) {
		format__text(out, keys->count ? "," : "");
		stack__print_json(stack, out);
	}
	g_string_append_c(out, '}');
	values__print_notes(keys->arguments, values, keys->count, out);
}

/* The other keys come first, as the outermost frames. Without a stack, the event is the last. */
static void print_folded(struct tally *tally, const struct event *event,
			 const struct event_keys *keys, const struct value *values,
			 const struct stack *stack)
{
	GString *out = tally->text;

	for (size_t i = 0; i < keys->count; i++) {
		const size_t start = out->len;

		print_key(tally, &keys->keys[i], &values[i]);
		folded__end_frame(out, start);
	}
	if (stack && stack->count) {
		stack__print_folded(stack, out);
		g_string_truncate(out, out->len - 1);
	} else {
		event__print_name(event, false, out);
	}
}

static void print_keys(struct tally *tally, const struct event *event,
		       const struct event_keys *keys, const struct value *values,
		       const struct stack *stack)
{
	const struct report_options *options = tally->options;

	g_string_truncate(tally->text, 0);
	if (options->json && options->query->key_count) {
		print_json(tally, keys, values, stack);
	} else if (options->folded) {
		print_folded(tally, event, keys, values, stack);
	} else {
		for (size_t i = 0; i < keys->count; i++) {
			print_key(tally, &keys->keys[i], &values[i]);
			g_string_append_c(tally->text, '\t');
		}
		if (stack)
			stack__print(stack, STACK_INDENT, options->output, tally->text);
	}
}

static void identify_value(const struct value *value, const struct type *type, GString *out)
{
	g_string_append_c(out, (char)value->state);
	if (!type || value->state != VALUE_OK)
		return;
	if (type__is_scalar(type)) {
		g_string_append_len(out, (const char *)&value->number, sizeof(value->number));
	} else if (type->kind == TYPE_STRING) {
		g_string_append_c(out, value->is_cut);
		g_string_append_len(out, (const char *)&value->size, sizeof(value->size));
		g_string_append_len(out, value->bytes ?: "", value->size);
	} else {
		/* Padding and inactive variants are no part of a value, and text has all else. */
		value__print(value, type, &(struct value_style){ false }, out);
		g_string_append_c(out, '\0');
	}
}

static void identify(struct tally *tally, const struct event_keys *keys, const struct value *values,
		     const struct stack *stack)
{
	const struct report_options *options = tally->options;
	GString *out = g_string_truncate(tally->identity, 0);

	for (size_t i = 0; i < keys->count; i++)
		identify_value(&values[i], keys->keys[i].type, out);
	/* Stacks differ only in as much as the report shows of them. */
	if (stack && options->json)
		stack__print_json(stack, out);
	else if (stack && options->folded)
		stack__print_folded(stack, out);
	else if (stack)
		stack__print(stack, 0, options->output, out);
}

static struct row *add_row(struct tally *tally, const struct event *event)
{
	struct row *row = arena__make(tally->arena, struct row, 1);

	row->event = event;
	row->keys = arena__strdup(tally->arena, tally->text->str);
	row->identity = arena__copy(tally->arena, tally->identity->str, tally->identity->len + 1);
	row->identity_size = tally->identity->len;
	if (tally->with_latency && event->is_paired)
		row->distribution = arena__make(tally->arena, struct distribution, 1);
	tally->memory += sizeof(*row) + ROW_OVERHEAD + tally->text->len + row->identity_size +
			 (row->distribution ? sizeof(*row->distribution) : 0);
	g_hash_table_add(tally->rows, row);
	return row;
}

static struct row *find_row(struct tally *tally, const struct event *event, struct event_keys *keys,
			    const struct value *values, const struct stack *stack)
{
	struct row *row;

	if (keys->last_row && !tally->options->query->key_count)
		return keys->last_row;
	stack = keys->has_stack ? stack : NULL;
	identify(tally, keys, values, stack);
	row = g_hash_table_lookup(tally->rows,
				  &(struct row){ event, .identity = tally->identity->str,
						 .identity_size = tally->identity->len });
	if (row)
		return keys->last_row = row;
	if (tally->memory >= MEMORY_LIMIT && keys->last_row)
		return NULL;
	print_keys(tally, event, keys, values, stack);
	return keys->last_row = add_row(tally, event);
}

bool tally__add_hit(struct tally *tally, const struct hit *hit)
{
	struct event_keys *keys = find_keys(tally, hit->event);
	struct row *row;

	for (size_t i = 0; i < keys->count; i++)
		tally->values[i] = expr__evaluate(&keys->keys[i], hit);
	row = find_row(tally, hit->event, keys, tally->values, hit->stack);
	if (!row)
		return false;
	if (row->distribution)
		distribution__add(row->distribution, row->count, hit->duration_ns);
	row->count++;
	return true;
}

bool tally__add_totals(struct tally *tally, const struct totals *totals)
{
	struct row *row;

	if (!totals->count)
		return true;
	row = find_row(tally, totals->event, find_keys(tally, totals->event), totals->keys, NULL);
	if (!row)
		return false;
	if (row->distribution && totals->distribution)
		distribution__merge(row->distribution, row->count, totals->distribution);
	row->count += totals->count;
	return true;
}

static uint64_t row__time(const struct row *row)
{
	return row->distribution ? row->distribution->sum : 0;
}

static int row__compare(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;

	return COMPARE(row__time(b), row__time(a)) ?: COMPARE(b->count, a->count) ?:
	       COMPARE(a->event->index, b->event->index) ?: strverscmp(a->keys, b->keys);
}

GPtrArray *tally__rows(const struct tally *tally)
{
	GPtrArray *rows = g_ptr_array_sized_new(g_hash_table_size(tally->rows));
	GHashTableIter iterator;
	void *row;

	g_hash_table_iter_init(&iterator, tally->rows);
	while (g_hash_table_iter_next(&iterator, &row, NULL))
		g_ptr_array_add(rows, row);
	g_ptr_array_sort(rows, row__compare);
	return rows;
}

bool tally__has_event(const struct tally *tally, const struct event *event)
{
	return event->index < tally->events->len &&
	       g_array_index(tally->events, struct event_keys, event->index).last_row;
}
