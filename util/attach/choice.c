/* Offers the probes to each way in turn, and classifiers those that none has taken. */
#include <errno.h>
#include <string.h>

#include "util/attach/attach_private.h"
#include "util/attach/unsafe_functions.h"
#include "util/base/array.h"

/* A probe that no way has taken yet. */
struct pending {
	struct probe probe;
	const char *obstacle; /* why the latest way did not try it */
	struct error *refusal; /* the kernel's latest word on it */
};

void attachment__refuse(struct attachment *attachment, const struct probe *probe, struct error *why)
{
	const struct pending pending = { *probe, .refusal = why };

	g_array_append_val(attachment->pending, pending);
}

static void pending__clear(void *element)
{
	struct pending *pending = element;

	g_clear_pointer(&pending->refusal, error__free);
}

static GArray *pending__new_array(void)
{
	GArray *array = array__new(struct pending);

	g_array_set_clear_func(array, pending__clear);
	return array;
}

static int pending__compare(const void *left, const void *right)
{
	const struct probe *a = left, *b = right;

	return COMPARE(a->event->index, b->event->index) ?: COMPARE(a->site, b->site);
}

static bool attachment__is_forced(const struct attachment *attachment)
{
	return attachment->options.way && strcmp(attachment->options.way, "auto") != 0;
}

/* What stops these would stop any later way too, so their own errors are the run's. */
static bool way__is_last_resort(const struct way *way)
{
	return way == &way_stacked || way == &way_single;
}

/* One way's turn. */
struct offer {
	struct attachment *attachment;
	const struct way *way;
	bool is_checked[2]; /* by whether the sites are in the kernel */
	const char *closed[2]; /* why the check failed */
};

static const char *offer__obstacle(struct offer *offer, const struct probe *probe)
{
	const struct attachment *attachment = offer->attachment;
	const struct way *way = offer->way;
	const bool in_kernel = probe__in_kernel(probe);
	const char *obstacle = way->obstacle ? way->obstacle(&attachment->options, probe,
							     attachment__is_forced(attachment))
					     : NULL;

	if (!obstacle && way->check && !way__is_last_resort(way) && !offer->is_checked[in_kernel]) {
		struct error *err = way->check(in_kernel);

		offer->is_checked[in_kernel] = true;
		if (err) {
			offer->closed[in_kernel] = arena__strdup(attachment->arena, err->text);
			log__verbose(attachment->options.log, "No %s: %s", way->name, err->text);
			error__free(err);
		}
	}
	return obstacle ?: offer->closed[in_kernel];
}

/* Takes out of the pending probes those that the way serves. */
static GArray *offer__take(struct offer *offer)
{
	g_autoptr(GArray) all = g_steal_pointer(&offer->attachment->pending);
	g_autoptr(GHashTable) held_back = g_hash_table_new(NULL, NULL);
	GArray *taken = array__new(struct probe);

	offer->attachment->pending = pending__new_array();
	array_for_each (struct pending, pending, all) {
		pending->obstacle = offer__obstacle(offer, &pending->probe);
		if (pending->obstacle && pending->probe.event->is_paired)
			g_hash_table_insert(held_back, (void *)pending->probe.event,
					    (void *)pending->obstacle);
	}
	array_for_each (struct pending, pending, all) {
		if (!pending->obstacle)
			pending->obstacle = g_hash_table_lookup(held_back, pending->probe.event);
		if (pending->obstacle) {
			g_array_append_vals(offer->attachment->pending, pending, 1);
			pending->refusal = NULL;
		} else {
			g_array_append_val(taken, pending->probe);
		}
	}
	return taken;
}

/* Users count a call that is paired with its return as one probe. */
static size_t probe__weight(const struct probe *probe)
{
	return !probe->event->is_paired || probe->site->role == SITE_CALL;
}

static size_t attachment__weigh_pending(const struct attachment *attachment)
{
	size_t weight = 0;

	array_for_each (const struct pending, pending, attachment->pending)
		weight += probe__weight(&pending->probe);
	return weight;
}

/* After a way has failed as a whole, the next gets its probes. */
static void attachment__hand_on(struct attachment *attachment, const GArray *probes,
				const struct error *why)
{
	const char *obstacle = arena__strdup(attachment->arena, why->text);

	array_for_each (const struct probe, probe, probes)
		g_array_append_vals(attachment->pending,
				    &(struct pending){ *probe, .obstacle = obstacle }, 1);
}

static struct error *way__attach_by_wrapper(const struct way *way, struct attachment *attachment,
					    const struct probe *probes, size_t count)
{
	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count && probes[end].event->wrapper == probes[first].event->wrapper)
			continue;
		TRY(way->attach(attachment, probes + first, end - first));
		first = end;
	}
	return NULL;
}

static struct error *attachment__try(struct attachment *attachment, size_t way_index)
{
	const struct way *way = ways[way_index];
	const size_t weight = attachment__weigh_pending(attachment);
	g_autoptr(GArray) taken = offer__take(&(struct offer){ attachment, .way = way });
	const size_t batch_count = attachment->batches->len, left = attachment->pending->len;
	const size_t size = taken->len * sizeof(struct probe);
	struct error *err;

	if (!size)
		return NULL;
	err = way__attach_by_wrapper(way, attachment,
				     arena__copy(attachment->arena, taken->data, size), taken->len);
	if (!err) {
		attachment->served[way_index] = weight - attachment__weigh_pending(attachment);
	} else if (way__is_last_resort(way)) {
		return err;
	} else {
		log__verbose(attachment->options.log, "No %s: %s", way->name, err->text);
		attachment__free_batches(attachment, batch_count);
		g_array_set_size(attachment->pending, left);
		attachment__hand_on(attachment, taken, err);
		error__free(err);
	}
	/* What came back returns to its place in the plan's order. */
	g_array_sort(attachment->pending, pending__compare);
	return NULL;
}

static char *probe__describe(const struct probe *probe)
{
	const struct site *site = probe->site;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s:%s at ", probe->event->group, probe->event->name);
	if (site->symbol)
		g_string_append_printf(text, "%s+%" G_GUINT64_FORMAT, site->symbol, site->offset);
	else
		g_string_append_printf(text, "0x%" G_GINT64_MODIFIER "x", site->address);
	if (probe->event->target->kind != TARGET_KERNEL)
		g_string_append_printf(text, " in %s", probe->event->target->name);
	return g_string_free(text, FALSE);
}

static struct error *attachment__blame(const struct attachment *attachment, struct pending *pending)
{
	g_autofree char *name = probe__describe(&pending->probe);

	if (pending->refusal)
		return error__prefix(g_steal_pointer(&pending->refusal),
				     "Cannot attach %s: ", name);
	if (!attachment__is_forced(attachment))
		return error__new(ERROR_UNSUPPORTED, "Cannot attach %s: %s", name,
				  pending->obstacle);
	return error__hint(error__new(ERROR_UNSUPPORTED, "--attach %s cannot serve %s: %s",
				      attachment->options.way, name, pending->obstacle),
			   "Leave out --attach, and each probe takes the best way that can.");
}

/* Whether @event can be hit without the @missing sites. A call needs both of its ends. */
static bool event__can_fire(const struct event *event, GHashTable *missing, bool *lacks_any)
{
	bool has_start = !event->is_paired, has_end = event__shares_exits(event);

	array_for_each (const struct site, site, event->sites) {
		if (g_hash_table_contains(missing, site))
			*lacks_any = true;
		else if (site->role == SITE_CALL)
			has_start = true;
		else
			has_end = true;
	}
	return has_start && has_end;
}

/* No report may take what was not probed for what was not hit. */
static void plan__mark_missing(const struct plan *plan, GHashTable *missing)
{
	ptr_array_for_each (struct event, event, plan->events) {
		bool lacks_any = false;
		const bool can_fire = !event->spec || event__can_fire(event, missing, &lacks_any);

		if (lacks_any && can_fire)
			event__mark_inexact(event, plan->arena, "some of its sites were left out");
		else if (lacks_any)
			event->is_left_out = true;
	}
}

/* Only a glob goes on without a site, and only if the kernel refused it and took some other. */
static struct error *attachment__classifier_rest(const struct attachment *attachment)
{
	const struct log *log = attachment->options.log;
	const size_t count = attachment__weigh_pending(attachment);

	array_for_each (struct pending, pending, attachment->pending)
		if (!pending->refusal || !pending->probe.event->from_glob ||
		    !attachment__count(attachment, NULL))
			return attachment__blame(attachment, pending);
	array_for_each (const struct pending, pending, attachment->pending) {
		g_autofree char *name = probe__describe(&pending->probe);

		log__verbose(log, "Left out %s: %s", name, pending->refusal->text);
	}
	if (count)
		log__note(log, "Left out %zu %s that the kernel refused; -v names them.", count,
			  count == 1 ? "site" : "sites");
	return NULL;
}

static struct error *attachment__gather(struct attachment *attachment, GHashTable *missing)
{
	const struct log *log = attachment->options.log;
	autofree(name_set) unsafe = hazards__new();
	size_t hazards = 0;

	ptr_array_for_each (const struct event, event, attachment->options.plan->events) {
		if (!event->spec)
			continue;
		array_for_each (const struct site, site, event->sites) {
			const struct pending pending = { .probe = { event, site } };

			if (!probe__is_hazard(&pending.probe, unsafe)) {
				g_array_append_val(attachment->pending, pending);
				continue;
			}
			g_hash_table_add(missing, (void *)site);
			if (probe__weight(&pending.probe)) {
				log__verbose(log, "Left out %s in %s", event->name, site->symbol);
				hazards++;
			}
		}
	}
	if (hazards && !attachment->pending->len)
		return error__hint(error__new(ERROR_NO_POINT, "All that matches is code that "
							      "tracing runs, and unsafe to trace."),
				   "To probe such a function anyway, name it without wildcards.");
	if (hazards)
		log__note(log, "Left out %zu %s unsafe to trace; -v names them.", hazards,
			  hazards == 1 ? "site that is" : "sites that are");
	return NULL;
}

struct error *attachment__place_probes(struct attachment *attachment)
{
	const struct attach_options *options = &attachment->options;
	g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);

	attachment->pending = pending__new_array();
	TRY(attachment__gather(attachment, missing));
	for (size_t i = 0; ways[i]; i++)
		if (!attachment__is_forced(attachment) || !strcmp(ways[i]->name, options->way))
			TRY(attachment__try(attachment, i));
	if (options->is_cancelled && *options->is_cancelled)
		return error__system(ECANCELED, "Attaching");
	TRY(attachment__classifier_rest(attachment));
	array_for_each (const struct pending, pending, attachment->pending)
		g_hash_table_add(missing, (void *)pending->probe.site);
	plan__mark_missing(options->plan, missing);
	if (options->query->needs_hits)
		plan__note_inexact(options->plan, NULL, options->log);
	return NULL;
}
