#include "util/attach/multi_attach.h"

#include "util/base/array.h"

enum {
	/* Past this many, the ways that follow a module by its name take too long. */
	MANY_EVENTS = 256
};

static bool is_idle_module(const struct plan_target *target)
{
	g_autofree char *path = NULL;
	g_autofree char *users = NULL;

	if (target->kind != TARGET_MODULE)
		return false;
	path = g_strdup_printf("/sys/module/%s/refcnt", target->name);
	return g_file_get_contents(path, &users, NULL, NULL) && *users == '0';
}

/* A link keeps a module from being unloaded, and an address is wrong once it is loaded again. */
const char *probe__address_obstacle(const struct probe *probe, const struct attach_options *options,
				    bool is_forced)
{
	if (!probe->site->address)
		return "its address is hidden, or its module is not loaded";
	if (!is_forced && options->plan->events->len <= MANY_EVENTS &&
	    is_idle_module(probe->event->target))
		return "its module is not in use, and may be unloaded";
	return NULL;
}

static int compare_kinds(const void *left, const void *right, void *context)
{
	const struct probe *a = left, *b = right;
	const struct multi_attach *call = context;
	int order = COMPARE(probe__in_kernel(a), probe__in_kernel(b));

	if (!order)
		order = COMPARE(a->site->role == SITE_RETURN, b->site->role == SITE_RETURN);
	if (!order && call->compare && !probe__in_kernel(a))
		order = call->compare(a, b);
	return order;
}

static struct error *for_each_layer(const struct multi_attach *call, const struct probe *probes,
				    size_t count, const struct group_visitor *visitor)
{
	g_autofree uint32_t *layers = dispatch__layers(probes, count, call->site_key);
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

struct error *multi_attach__for_each_group(const struct multi_attach *call,
					   const struct probe *probes, size_t count,
					   const struct group_visitor *visitor)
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
