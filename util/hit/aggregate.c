/*
 * The aggregation table is a hash table of rows, found by their event and the bytes of their keys.
 * A row's label is printed once, when the row is made, since a hit's values do not outlast it.
 */
#include "util/hit/aggregate.h"

#include <string.h>

#include "util/base/array.h"
#include "util/hit/condition.h"
#include "util/hit/stack.h"
#include "util/hit/value.h"

enum {
	MEMORY_LIMIT = 128 << 20,
	ROW_OVERHEAD = 32, /* in the hash table */
	BUCKETS_SIZE = 1024, /* as is usual for a row */
};

/* A row whose stack has provisional frames, with what it takes to find it again. */
struct provisional_row {
	struct aggregation_row *row;
	const struct event *event;
	const struct value *keys;
	struct stack stack;
};

struct aggregation {
	const struct query *query;
	struct key_printer printer;
	struct arena *arena;
	size_t memory;
	GHashTable *rows;
	struct aggregation_row **last_rows; /* by the event's index; NULL before its first hit */
	struct value *keys; /* room for one hit's */
	GString *identity;
	GArray *provisional; /* of struct provisional_row; NULL once they are settled */
};

static guint row__hash(const void *data)
{
	const struct aggregation_row *row = data;
	guint hash = row->event->index;

	for (size_t i = 0; i < row->identity_size; i++)
		hash = (hash + (uint8_t)row->identity[i]) * 0x9e3779b1U;
	return hash;
}

static gboolean row__equal(const void *left, const void *right)
{
	const struct aggregation_row *a = left, *b = right;

	return a->event == b->event && a->identity_size == b->identity_size &&
	       !memcmp(a->identity, b->identity, a->identity_size);
}

struct aggregation *aggregation__new(const struct query *query, const struct key_printer *printer)
{
	struct aggregation *table = g_new(struct aggregation, 1);
	struct arena *arena = arena__new();

	*table = (struct aggregation){
		query,
		*printer,
		arena,
		.rows = g_hash_table_new(row__hash, row__equal),
		.last_rows = arena__make(arena, struct aggregation_row *, query->event_count),
		.keys = arena__make(arena, struct value, query->key_count),
		.identity = g_string_new(NULL),
		.provisional = arena__array(arena, struct provisional_row),
	};
	return table;
}

void aggregation__free(struct aggregation *table)
{
	g_string_free(table->identity, true);
	g_hash_table_unref(table->rows);
	arena__free(table->arena);
	g_free(table);
}

static void identify_value(const struct aggregation *table, const struct value *value,
			   const struct type *type)
{
	GString *out = table->identity;

	g_string_append_c(out, (char)value->state);
	if (!type || value->state != VALUE_OK)
		return;
	if (type->kind == TYPE_SYMBOL)
		g_string_append_c(out, (char)!!value->symbol);
	if (type->kind == TYPE_SYMBOL && value->symbol) {
		g_string_append_len(out, value->symbol, (gssize)strlen(value->symbol) + 1);
	} else if (type__is_scalar(type)) {
		g_string_append_len(out, (const char *)&value->number, sizeof(value->number));
	} else if (type->kind == TYPE_STRING) {
		g_string_append_c(out, value->is_cut);
		g_string_append_len(out, (const char *)&value->size, sizeof(value->size));
		g_string_append_len(out, value->bytes ?: "", value->size);
	} else {
		/* Padding and inactive variants are no part of a value, and text has all else. */
		table->printer.print_value(value, type, out);
		g_string_append_c(out, '\0');
	}
}

static struct aggregation_row *add_row(struct aggregation *table, const struct event *event,
				       const struct value *keys, const struct stack *stack)
{
	struct aggregation_row *row = arena__make(table->arena, struct aggregation_row, 1);
	g_autoptr(GString) label = g_string_new(NULL);

	table->printer.print_label(table->printer.context, event, keys, stack, label);
	row->event = event->counts_as ?: event;
	row->label = arena__strdup(table->arena, label->str);
	row->identity = arena__copy(table->arena, table->identity->str, table->identity->len + 1);
	row->identity_size = table->identity->len;
	if (query__event(table->query, event)->value)
		row->distribution = arena__make(table->arena, struct distribution, 1);
	if (row->distribution && table->query->has_buckets) {
		row->distribution->buckets = arena__array(table->arena, struct bucket);
		table->memory += BUCKETS_SIZE;
	}
	table->memory += sizeof(*row) + ROW_OVERHEAD + label->len + row->identity_size +
			 (row->distribution ? sizeof(*row->distribution) : 0);
	g_hash_table_add(table->rows, row);
	return row;
}

/* Frames that look alike now may get different names. Returns whether there are such. */
static bool identify_provisional(const struct aggregation *table, const struct stack *stack)
{
	const size_t before = table->identity->len;

	for (size_t i = 0; table->provisional && i < stack->count; i++)
		if (stack->frames[i]->is_provisional)
			g_string_append_len(table->identity, (const char *)&stack->frames[i],
					    sizeof(void *));
	return table->identity->len > before;
}

static void keep_provisional(struct aggregation *table, struct provisional_row kept)
{
	const size_t size = kept.stack.count * sizeof(void *);

	kept.keys = arena__adopt(table->arena, values__copy(kept.keys, table->query->key_count));
	kept.stack = (struct stack){ arena__copy(table->arena, kept.stack.frames, size),
				     kept.stack.count };
	table->memory += size;
	g_array_append_val(table->provisional, kept);
}

/* Returns NULL if the table is full, in which each event may still have one row. */
static struct aggregation_row *find_row(struct aggregation *table, const struct event *event,
					const struct value *keys, const struct stack *stack)
{
	const struct expr *bound = query__event(table->query, event)->keys;
	const struct event *shown = event->counts_as ?: event;
	struct aggregation_row **last = &table->last_rows[shown->index], *row;
	const struct stack *stack_key = NULL;
	bool is_provisional;

	if (*last && !table->query->key_count)
		return *last;
	g_string_truncate(table->identity, 0);
	for (size_t i = 0; i < table->query->key_count; i++) {
		identify_value(table, &keys[i], bound[i].type);
		if (bound[i].op == EXPR_STACK)
			stack_key = stack;
	}
	if (stack_key)
		table->printer.print_stack(table->printer.context, stack_key, table->identity);
	is_provisional = stack_key && identify_provisional(table, stack_key);
	row = g_hash_table_lookup(
		table->rows, &(struct aggregation_row){ shown, .identity = table->identity->str,
							.identity_size = table->identity->len });
	if (!row && *last && table->memory >= MEMORY_LIMIT)
		return NULL;
	*last = row ?: add_row(table, event, keys, stack_key);
	if (!row && is_provisional)
		keep_provisional(table, (struct provisional_row){ *last, event, keys, *stack_key });
	return *last;
}

void aggregation__settle(struct aggregation *table)
{
	const GArray *provisional = g_steal_pointer(&table->provisional);

	if (!provisional)
		return;
	array_for_each (const struct provisional_row, old, provisional) {
		struct aggregation_row *row;

		g_hash_table_remove(table->rows, old->row);
		table->memory = 0; /* It takes the place of one. */
		row = find_row(table, old->event, old->keys, &old->stack);
		if (row->distribution)
			distribution__add(row->distribution, row->count, old->row->distribution,
					  old->row->count);
		row->count += old->row->count;
	}
}

const char *aggregation__add_hit(struct aggregation *table, const struct hit *hit)
{
	const struct event_query *query = query__event(table->query, hit->event);
	const struct value value =
		query->value ? expr__evaluate(query->value, hit) : (struct value){ VALUE_OK };
	const int128_t number = int128__from(value.number, query->value && query->value->is_signed);
	struct aggregation_row *row;

	if (value.state != VALUE_OK)
		return hit->event->is_paired && !hit->duration_ns ? LOST_ENTRY : LOST_VALUE;
	for (size_t i = 0; i < table->query->key_count; i++)
		table->keys[i] = expr__evaluate(&query->keys[i], hit);
	row = find_row(table, hit->event, table->keys, hit->stack);
	if (!row)
		return LOST_TABLE_FULL;
	if (row->distribution)
		distribution__add(row->distribution, row->count,
				  &(struct distribution){ number, number, number }, 1);
	row->count++;
	return NULL;
}

const char *aggregation__add_totals(struct aggregation *table, const struct totals *totals)
{
	struct aggregation_row *row;

	if (!totals->count)
		return NULL;
	row = find_row(table, totals->event, totals->keys, NULL);
	if (!row)
		return LOST_TABLE_FULL;
	if (row->distribution && totals->distribution)
		distribution__add(row->distribution, row->count, totals->distribution,
				  totals->count);
	row->count += totals->count;
	return NULL;
}

static int128_t row__sum(const struct aggregation_row *row)
{
	return row->distribution ? row->distribution->sum : 0;
}

static int row__compare(const void *left, const void *right)
{
	const struct aggregation_row *a = *(const struct aggregation_row *const *)left,
				     *b = *(const struct aggregation_row *const *)right;

	return COMPARE(row__sum(b), row__sum(a)) ?: COMPARE(b->count, a->count) ?:
	       COMPARE(a->event->index, b->event->index) ?: strverscmp(a->label, b->label);
}

GPtrArray *aggregation__list(const struct aggregation *table)
{
	GPtrArray *rows = g_ptr_array_sized_new(g_hash_table_size(table->rows));
	GHashTableIter iterator;
	void *row;

	g_hash_table_iter_init(&iterator, table->rows);
	while (g_hash_table_iter_next(&iterator, &row, NULL))
		g_ptr_array_add(rows, row);
	g_ptr_array_sort(rows, row__compare);
	return rows;
}

bool aggregation__has_event(const struct aggregation *table, const struct event *event)
{
	return table->last_rows[event->index];
}

bool aggregation__is_empty(const struct aggregation *table)
{
	return !g_hash_table_size(table->rows);
}
