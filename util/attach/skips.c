#include "util/attach/skips.h"

#include <string.h>

struct skips {
	struct batch batch;
	const struct handler *handler;
	const struct live_group *group;
	unsigned int first, end;
	int64_t before;
};

/* A row is " GROUP_NUMBER HITS MISSES". */
static struct error *skips__count_hits(const struct skips *skips, uint64_t *ret)
{
	g_autofree char *label = g_strdup_printf(" %s_", skips->group->name);
	g_autoptr(GString) profile = g_string_new(NULL);

	*ret = 0;
	TRY(tracefs__read(skips->group->tracefs, "kprobe_profile", profile));
	for (char *at = profile->str; (at = strstr(at, label));) {
		const uint64_t number = strtoull(at + strlen(label), &at, 10);

		if (number >= skips->first && number < skips->end)
			*ret += strtoull(at, &at, 10);
	}
	return NULL;
}

/* Hits go on between two readings. Their order, here and at the end, keeps those from counting. */
static struct error *skips__start(struct batch *batch)
{
	struct skips *skips = (struct skips *)batch;
	const uint64_t known = handler__count_runs(skips->handler);
	uint64_t hits;

	TRY(skips__count_hits(skips, &hits));
	skips->before = hits - known;
	return NULL;
}

static struct error *skips__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	const struct skips *skips = (const struct skips *)batch;
	uint64_t hits;
	int64_t count;

	if (!is_last)
		return NULL;
	TRY(skips__count_hits(skips, &hits));
	count = hits - handler__count_runs(skips->handler) - skips->before;
	return sink__lost(sink, MAX(count, 0), LOST_KERNEL);
}

static void skips__free(struct batch *batch)
{
	g_free(batch);
}

void skips__add(struct attachment *attachment, const struct handler *handler,
		const struct live_group *group, unsigned int first)
{
	static const struct batch_ops ops = { skips__start, NULL, skips__collect, skips__free };
	struct skips *skips = g_new(struct skips, 1);

	*skips = (struct skips){ { &ops }, handler, group, first, group->events_made, 0 };
	attachment__add(attachment, &skips->batch);
}
