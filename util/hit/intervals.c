#include "util/hit/intervals.h"

enum {
	/* A damaged time could otherwise ask for empty tables without end. */
	EMPTY_LIMIT = 100000
};

struct intervals {
	struct sink sink;
	uint64_t length_ns, end_ns;
};

static struct error *intervals__hit(struct sink *sink, const struct hit *hit)
{
	struct intervals *intervals = (struct intervals *)sink;
	const uint64_t now = hit->origin.time_ns;

	for (int left = EMPTY_LIMIT; intervals->end_ns && intervals->end_ns <= now && left;
	     left--) {
		TRY(sink__interval(sink->next, intervals->end_ns));
		intervals->end_ns += intervals->length_ns;
	}
	if (intervals->end_ns <= now)
		intervals->end_ns = now + intervals->length_ns;
	return sink__hit(sink->next, hit);
}

static void intervals__free(struct sink *sink)
{
	g_free(sink);
}

struct sink *intervals_sink__new(uint64_t length_ns, struct sink *next)
{
	static const struct sink_ops ops = { .hit = intervals__hit, .free = intervals__free };
	struct intervals *intervals = g_new(struct intervals, 1);

	*intervals = (struct intervals){ { &ops, next }, length_ns };
	return &intervals->sink;
}
