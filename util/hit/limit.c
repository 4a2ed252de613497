#include "util/hit/limit.h"

#include <string.h>

#include "util/hit/condition.h"

struct limit_sink {
	struct sink sink;
	const struct query *query;
	uint64_t left;
	bool *is_reached;
};

/* A call counts at its return, and in a table only if that has its value. */
static bool is_reported(const struct query *query, const struct hit *hit)
{
	const struct expr *value = query__event(query, hit->event)->value;

	return hit->role != SITE_CALL && !hit->is_rejected &&
	       (!value || expr__evaluate(value, hit).state == VALUE_OK);
}

static struct error *limit_sink__hit(struct sink *sink, const struct hit *hit)
{
	struct limit_sink *limit = (struct limit_sink *)sink;

	if (!limit->left)
		return NULL;
	limit->left -= is_reported(limit->query, hit);
	if (!limit->left && limit->is_reached)
		*limit->is_reached = true;
	return sink__hit(sink->next, hit);
}

/* What is lost after the last hit was not wanted. But the kernel tells its misses only at the end.
 */
static struct error *limit_sink__lost(struct sink *sink, uint64_t count, const char *reason)
{
	if (!((struct limit_sink *)sink)->left && strcmp(reason, LOST_KERNEL) != 0)
		return NULL;
	return sink__lost(sink->next, count, reason);
}

static void limit_sink__free(struct sink *sink)
{
	g_free(sink);
}

struct sink *limit_sink__new(const struct query *query, uint64_t limit, bool *is_reached,
			     struct sink *next)
{
	static const struct sink_ops ops = { .hit = limit_sink__hit,
					     .lost = limit_sink__lost,
					     .free = limit_sink__free };
	struct limit_sink *own = g_new(struct limit_sink, 1);

	*own = (struct limit_sink){ { &ops, next }, query, limit };
	own->is_reached = is_reached;
	return &own->sink;
}
