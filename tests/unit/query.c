/* A query over two events, and the aggregation table that it sets up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/hit/aggregate.h"

static void print_label(const void *context G_GNUC_UNUSED, const struct event *event,
			const struct value *keys, const struct stack *stack G_GNUC_UNUSED,
			GString *out)
{
	g_string_append_printf(out, "%s %d", event->name, (int)keys->number);
}

static void expect_row(const struct aggregation_row *row, const char *label, uint64_t count,
		       uint64_t sum)
{
	assert_string_equal(row->label, label);
	assert_int_equal(row->count, count);
	assert_int_equal(row->distribution ? row->distribution->sum : 0, sum);
}

static void test_any_value_is_added_up_by_key(void **state G_GNUC_UNUSED)
{
	const struct argument size = { "size", .type = &type__x64 };
	const struct expr value = { EXPR_NAME, .text = "size", .source = "size" };
	autofree(plan) plan = plan__new();
	struct event *sized = plan__add_event(plan, "probe", "f"),
		     *bare = plan__add_event(plan, "probe", "g");
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	g_autoptr(GPtrArray) rows = NULL;
	const struct query *query;
	struct aggregation *table;

	sized->arguments = &size;
	sized->argument_count = 1;
	g_ptr_array_add(keys, (char *)"cpu");
	assert_null(query__new(plan->arena,
			       &(struct query_options){ .keys = keys, .value = &value }, plan,
			       &query));
	table = aggregation__new(query, &(struct key_printer){ .print_label = print_label });
	for (uint32_t i = 1; i <= 5; i++)
		assert_null(aggregation__add_hit(
			table, &(struct hit){ sized, .origin.cpu = i % 2,
					      .values = &(struct value){ .number = i } }));
	assert_null(aggregation__add_hit(table, &(struct hit){ .event = bare }));
	assert_null(aggregation__add_totals(
		table, &(struct totals){ sized, &(struct value){ .number = 0 }, 1,
					 &(struct distribution){ .sum = 100 } }));
	rows = aggregation__list(table);
	assert_int_equal(rows->len, 3);
	expect_row(rows->pdata[0], "f 0", 3, 106);
	expect_row(rows->pdata[1], "f 1", 3, 9);
	expect_row(rows->pdata[2], "g 0", 1, 0);
	aggregation__free(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_any_value_is_added_up_by_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
