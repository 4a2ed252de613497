#include "util/hit/aggregate.h"

#include <string.h>

#include "util/base/array.h"
#include "util/base/suggest.h"

struct key key__find(const struct event *event, const char *name)
{
	static const struct type string = { .kind = TYPE_STRING };
	static const struct type number = { .kind = TYPE_INTEGER, .size = sizeof(uint32_t) };
	static const struct {
		const char *name;
		struct key key;
	} builtins[] = {
		{ "comm", { KEY_COMM, .type = &string } }, { "pid", { KEY_PID, .type = &number } },
		{ "tid", { KEY_TID, .type = &number } },   { "cpu", { KEY_CPU, .type = &number } },
		{ "stack", { .kind = KEY_STACK } },
	};
	int index = event__find_argument(event, name);

	/* The result is written $retval in a definition, and so it may be here. */
	if (index < 0 && *name == '$')
		index = event__find_argument(event, name + 1);
	if (index >= 0)
		return (struct key){ KEY_ARGUMENT, index, event->arguments[index].type };
	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
		if (strcmp(name, builtins[i].name) == 0)
			return builtins[i].key;
	}
	return (struct key){ .kind = KEY_MISSING };
}

struct value key__read(const struct key *key, const struct hit *hit)
{
	const char *comm = hit->comm ?: "?";

	switch (key->kind) {
	case KEY_ARGUMENT:
		return hit->values[key->argument];
	case KEY_COMM:
		return (struct value){ .bytes = comm, .size = strlen(comm) };
	case KEY_PID:
		return (struct value){ .number = hit->origin.pid };
	case KEY_TID:
		return (struct value){ .number = hit->origin.tid };
	case KEY_CPU:
		return (struct value){ .number = hit->origin.cpu };
	default:
		return (struct value){ .state = VALUE_UNAVAILABLE };
	}
}

struct error *key__unknown(const struct plan *plan, const char *option, const char *name,
			   const char *const *others)
{
	autofree(suggestions) suggestions = suggestions__new(name);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *list = NULL;

	ptr_array_for_each (const struct event, event, plan->events) {
		for (size_t i = 0; i < event->argument_count; i++) {
			char *known = (char *)event->arguments[i].name;

			suggestions__offer(suggestions, known);
			if (names->len < 20 &&
			    !g_ptr_array_find_with_equal_func(names, known, g_str_equal, NULL))
				g_ptr_array_add(names, known);
		}
	}
	for (; *others; others++) {
		suggestions__offer(suggestions, *others);
		g_ptr_array_add(names, (char *)*others);
	}
	g_ptr_array_add(names, NULL);
	list = g_strjoinv(", ", (char **)names->pdata);
	return error__hint(
		suggestions__hint(
			suggestions,
			error__new(ERROR_SPEC, "%s: no event has an argument '%s'.", option, name)),
		"Add it to a definition, as in -a 'FUNCTION %s', or use one of: %s.", name, list);
}

uint64_t latency__bucket_start(unsigned int bucket)
{
	if (bucket < LATENCY_STEPS)
		return bucket;
	return (uint64_t)(LATENCY_STEPS + bucket % LATENCY_STEPS) << (bucket / LATENCY_STEPS - 1);
}

static void widen(struct latency *latency, uint64_t count, uint64_t min_ns, uint64_t max_ns)
{
	latency->min_ns = count ? MIN(latency->min_ns, min_ns) : min_ns;
	latency->max_ns = MAX(latency->max_ns, max_ns);
}

void latency__merge(struct latency *latency, uint64_t count, const struct latency *more)
{
	widen(latency, count, more->min_ns, more->max_ns);
	latency->sum_ns += more->sum_ns;
	for (unsigned int i = 0; i < LATENCY_BUCKETS; i++)
		latency->buckets[i] += more->buckets[i];
}

void latency__add(struct latency *latency, uint64_t count, uint64_t ns)
{
	widen(latency, count, ns, ns);
	latency->sum_ns += ns;
	latency->buckets[latency__bucket(ns)]++;
}

uint64_t latency__percentile(const struct latency *latency, uint64_t count, unsigned int percent)
{
	const uint64_t rank = MAX((count * percent + 99) / 100, 1);
	uint64_t seen = 0;

	if (rank == 1)
		return latency->min_ns;
	for (unsigned int i = 0; i < LATENCY_BUCKETS - 1 && rank < count; i++) {
		const uint64_t middle =
			(latency__bucket_start(i) + latency__bucket_start(i + 1)) / 2;

		seen += latency->buckets[i];
		if (seen >= rank)
			return CLAMP(middle, latency->min_ns, latency->max_ns);
	}
	return latency->max_ns;
}
