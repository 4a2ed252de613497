#include "util/hit/outcome.h"

#include "util/hit/aggregate.h"

struct outcome_sink {
	struct sink sink;
	struct outcome *outcome;
};

static struct outcome *outcome_of(struct sink *sink)
{
	return ((struct outcome_sink *)sink)->outcome;
}

static struct error *outcome_sink__hit(struct sink *sink, const struct hit *hit)
{
	outcome_of(sink)->has_hits |= hit->role != SITE_CALL && !hit->is_rejected;
	return sink__hit(sink->next, hit);
}

static struct error *outcome_sink__lost(struct sink *sink, uint64_t count, const char *reason)
{
	outcome_of(sink)->has_hits = true;
	return sink__lost(sink->next, count, reason);
}

static struct error *outcome_sink__totals(struct sink *sink, const struct totals *totals)
{
	outcome_of(sink)->has_hits |= totals->count > 0;
	return sink__totals(sink->next, totals);
}

static struct error *outcome_sink__rejected(struct sink *sink)
{
	outcome_of(sink)->has_rejected = true;
	return NULL;
}

static void outcome_sink__free(struct sink *sink)
{
	g_free(sink);
}

struct sink *outcome_sink__new(struct outcome *outcome, struct sink *next)
{
	static const struct sink_ops ops = { .hit = outcome_sink__hit,
					     .lost = outcome_sink__lost,
					     .totals = outcome_sink__totals,
					     .rejected = outcome_sink__rejected,
					     .free = outcome_sink__free };
	struct outcome_sink *own = g_new(struct outcome_sink, 1);

	*own = (struct outcome_sink){ { &ops, next }, outcome };
	return &own->sink;
}
