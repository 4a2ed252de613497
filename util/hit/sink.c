#include "util/hit/hit.h"

/* Calls @op of the first sink in the chain that has one. */
#define DELIVER(sink, op, ...)                                        \
	({                                                            \
		while ((sink) && !(sink)->ops->op)                    \
			(sink) = (sink)->next;                        \
		(sink) ? (sink)->ops->op(sink, ##__VA_ARGS__) : NULL; \
	})

struct error *sink__hit(struct sink *sink, const struct hit *hit)
{
	return DELIVER(sink, hit, hit);
}

struct error *sink__sideband(struct sink *sink, const struct sideband *sideband)
{
	return DELIVER(sink, sideband, sideband);
}

struct error *sink__lost(struct sink *sink, uint64_t count, const char *reason)
{
	return count ? DELIVER(sink, lost, count, reason) : NULL;
}

struct error *sink__totals(struct sink *sink, const struct totals *totals)
{
	return DELIVER(sink, totals, totals);
}

struct error *sink__rejected(struct sink *sink)
{
	return DELIVER(sink, rejected);
}

struct error *sink__task(struct sink *sink, const struct origin *origin,
			 const struct task_info *task)
{
	return DELIVER(sink, task, origin, task);
}

struct error *sink__interval(struct sink *sink, uint64_t time_ns)
{
	return DELIVER(sink, interval, time_ns);
}

struct error *sink__idle(struct sink *sink)
{
	return DELIVER(sink, idle);
}

struct error *sink__finish(struct sink *sink)
{
	return DELIVER(sink, finish);
}

void sink__free(struct sink *sink)
{
	while (sink) {
		struct sink *next = sink->next;

		sink->ops->free(sink);
		sink = next;
	}
}
