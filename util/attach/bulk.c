#include "util/attach/bulk.h"

#include "util/base/array.h"

static int compare_kinds(const void *left, const void *right, void *context)
{
	const struct probe *a = left, *b = right;
	const struct bulk_call *call = context;
	int order = COMPARE(probe__in_kernel(a), probe__in_kernel(b));

	if (!order)
		order = COMPARE(a->site->role == SITE_RETURN, b->site->role == SITE_RETURN);
	if (!order && call->compare && !probe__in_kernel(a))
		order = call->compare(a, b);
	return order;
}

static struct error *for_each_layer(const struct bulk_call *call, const struct probe *probes,
				    size_t count, const struct group_visitor *visitor)
{
	g_autofree uint32_t *layers = dispatch__layers(probes, count, call->clue);
	g_autofree struct probe *group = g_new(struct probe, count);

	for (size_t layer = 0, done = 0; done < count; layer++) {
		size_t size = 0;

		for (size_t i = 0; i < count; i++)
			if (layers[i] == layer)
				group[size++] = probes[i];
		TRY(visitor->visit(visitor->context, group, size));
		done += size;
	}
	return NULL;
}

struct error *bulk_call__for_each_group(const struct bulk_call *call, const struct probe *probes,
					size_t count, const struct group_visitor *visitor)
{
	g_autofree struct probe *sorted = g_memdup2(probes, count * sizeof(*probes));
	size_t end;

	g_qsort_with_data(sorted, count, sizeof(*sorted), compare_kinds, (void *)call);
	for (size_t first = 0; first < count; first = end) {
		for (end = first + 1; end < count; end++)
			if (compare_kinds(&sorted[first], &sorted[end], (void *)call))
				break;
		TRY(for_each_layer(call, sorted + first, end - first, visitor));
	}
	return NULL;
}
