/*
 * The ways through tracefs. Closing an event costs a grace period, so `stacked` puts as many sites
 * as it can under each. `single` makes an event per site, for kernels that do not stack.
 */
#include <errno.h>

#include "util/attach/keepalive.h"
#include "util/attach/stack.h"
#include "util/attach/wrapper.h"
#include "util/base/array.h"
#include "util/tracefs/return_pool.h"

enum {
	/* The most that a site's records grow by the padding for others. */
	PADDING_LIMIT = 256,
	/* Return probes share this many calls in flight, within these bounds for each. */
	CALLS_BUDGET = 128 << 10,
	CALLS_MIN = 64,
	CALLS_MAX = 4096,
};

struct stacks {
	struct batch batch;
	struct stack_home home;
	struct arena *arena;
	GPtrArray *events; /* of struct stack_event */
	GHashTable *layouts; /* by site */
	unsigned int max_active;
	struct keepalive *keepalive;
};

/* The sites that are to share an event. */
struct pile {
	struct stacks *stacks;
	bool is_return;
	struct slot_set slots;
	size_t least_size; /* of the slots that one of its sites fills */
	GArray *probes;
};

static struct error *stacks__start(struct batch *batch)
{
	const struct stacks *stacks = (const struct stacks *)batch;

	if (stacks->home.stacking.is_silent)
		return NULL;
	ptr_array_for_each (const struct stack_event, stack, stacks->events)
		TRY(evsel__enable(stack->evsel));
	return NULL;
}

static void stacks__stop(struct batch *batch)
{
	ptr_array_for_each (const struct stack_event, stack, ((struct stacks *)batch)->events)
		evsel__disable(stack->evsel);
}

/* The rows of an event follow its sites. A pair's misses show as calls that never return. */
static uint64_t stack_event__count_missed(const struct stack_event *stack, const char *profile)
{
	g_autofree char *label = g_strdup_printf(" %s ", stack->name);
	uint64_t missed = 0;

	ptr_array_for_each (const struct fetch_layout, layout, stack->layouts) {
		char *end;

		profile = strstr(profile, label);
		if (!profile)
			break;
		strtoull(profile + strlen(label), &end, 10);
		if (!layout->probe.event->is_paired || layout->probe.site->role == SITE_CALL)
			missed += strtoull(end, NULL, 10);
		profile = end;
	}
	return missed;
}

static struct error *stacks__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	const struct stacks *stacks = (const struct stacks *)batch;
	g_autoptr(GString) profile = g_string_new(NULL);
	uint64_t missed = 0;

	ptr_array_for_each (const struct stack_event, stack, stacks->events) {
		if (!is_last || stack->kind != PROBE_KERNEL)
			continue;
		if (!profile->len)
			TRY(tracefs__read(stacks->home.group->tracefs, "kprobe_profile", profile));
		missed += stack_event__count_missed(stack, profile->str);
	}
	return sink__lost(sink, missed, LOST_KERNEL);
}

static void stacks__free(struct batch *batch)
{
	struct stacks *stacks = (struct stacks *)batch;
	struct tally *tally = &stacks->home.tally;

	*tally = (struct tally){ tally->options, .verb = "Removing" };
	ptr_array_for_each (const struct stack_event, stack, stacks->events)
		tally->total += stack->layouts->len;
	keepalive__free(stacks->keepalive);
	g_ptr_array_unref(stacks->events);
	tally__end(tally);
	g_hash_table_unref(stacks->layouts);
	arena__free(stacks->arena);
	g_free(stacks);
}

static const struct batch_ops stacks_ops = { stacks__start, stacks__stop, stacks__collect,
					     stacks__free };

static struct error *stacks__check_cancelled(const struct stacks *stacks)
{
	const atomic_bool *is_cancelled = stacks->home.tally.options->is_cancelled;

	return is_cancelled && *is_cancelled ? error__system(ECANCELED, "Attaching") : NULL;
}

static bool blames_site(const struct error *err)
{
	return error__may_blame_site(err) || err->errnum == EEXIST || err->errnum == E2BIG;
}

/*
 * The kernel names a site that it refuses to define, but not one that it then fails to arm. Sites
 * that were refused once have no layout any more.
 */
static struct error *pile__attempt(void *context, const struct probe *probes, size_t count)
{
	const struct pile *pile = context;
	struct stacks *stacks = pile->stacks;
	autofree(stack_event) stack = stack_event__new(&stacks->home, &pile->slots);

	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		const struct fetch_layout *layout =
			g_hash_table_lookup(stacks->layouts, probe->site);
		struct error *err;

		TRY(stacks__check_cancelled(stacks));
		err = layout ? stack_event__add(stack, layout, stacks->max_active) : NULL;
		if (err && !blames_site(err))
			return err;
		if (err) {
			attachment__refuse(stacks->home.attachment, probe, err);
			g_hash_table_remove(stacks->layouts, probe->site);
		}
		tally__add(&stacks->home.tally, 1);
	}
	if (!stack->layouts->len)
		return NULL;
	TRY(stack_event__open(stack));
	g_ptr_array_add(stacks->events, g_steal_pointer(&stack));
	return NULL;
}

static bool pile__take(struct pile *pile, const struct fetch_layout *layout)
{
	const size_t least_size = MIN(pile->least_size, slot_set__size(&layout->slots));
	struct slot_set merged;

	if (pile->slots.in_kernel != layout->slots.in_kernel ||
	    pile->is_return != (layout->probe.site->role == SITE_RETURN))
		return false;
	merged = slot_set__merge(&pile->slots, &layout->slots);
	if (pile->probes->len &&
	    (!slot_set__fits(&merged) || slot_set__size(&merged) > least_size + PADDING_LIMIT))
		return false;
	pile->slots = merged;
	pile->least_size = least_size;
	g_array_append_val(pile->probes, layout->probe);
	return true;
}

static void pile__clear(void *pile)
{
	g_array_unref(((struct pile *)pile)->probes);
}

static void stacks__pile_up(struct stacks *stacks, GArray *piles, const struct fetch_layout *layout)
{
	struct pile pile = { stacks, layout->probe.site->role == SITE_RETURN, layout->slots,
			     .least_size = SIZE_MAX };

	if (!stacks->home.stacking.one_per_site)
		array_for_each (struct pile, known, piles)
			if (pile__take(known, layout))
				return;
	pile.probes = array__new(struct probe);
	pile__take(&pile, layout);
	g_array_append_val(piles, pile);
}

/* Strings that add up to a page make a uprobe warn, which some machines take as fatal. */
static bool panics_on_warning(void)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/proc/sys/kernel/panic_on_warn", &text, NULL, NULL) &&
	       *text != '0';
}

static GArray *stacks__sort_out(struct stacks *stacks, const struct probe *probes, size_t count)
{
	const struct fetch_layout_options options = { stacks->home.stacking.is_silent,

						      panics_on_warning() };
	GArray *piles = array__new(struct pile);
	const struct event *crowded = NULL;

	g_array_set_clear_func(piles, pile__clear);
	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		const struct fetch_layout *layout =
			fetch_layout__new(stacks->arena, probe, &options);

		g_hash_table_insert(stacks->layouts, (void *)probe->site, (void *)layout);
		stacks__pile_up(stacks, piles, layout);
		crowded = layout->dropped_count ? probe->event : crowded;
	}
	if (crowded)
		log__note(stacks->home.tally.options->log,
			  "%s has more values than one probe can fetch; some show as unavailable.",
			  crowded->name);
	return piles;
}

static struct error *choose_max_active(const struct probe *probes, size_t count, unsigned int *ret)
{
	size_t returns = 0;

	for (const struct probe *probe = probes; probe < probes + count; probe++)
		returns += probe->site->role == SITE_RETURN && probe__in_kernel(probe);
	*ret = CLAMP(CALLS_BUDGET / MAX(returns, 1), MAX(CALLS_MIN, 2 * g_get_num_processors()),
		     CALLS_MAX);
	return kretprobes__fit_memory(returns, ret);
}

static struct error *stacks__attach_piles(struct stacks *stacks, const GArray *piles)
{
	array_for_each (struct pile, pile, piles) {
		const struct bisection bisection = { pile__attempt, blames_site, pile };

		TRY(tracefs__require(stacks->home.group->tracefs,
				     pile->slots.in_kernel ? PROBE_KERNEL : PROBE_USER));
		TRY(attachment__bisect(stacks->home.attachment, &bisection,
				       (const struct probe *)(void *)pile->probes->data,
				       pile->probes->len));
	}
	return NULL;
}

static struct error *stacks__anchor(struct stacks *stacks)
{
	const struct attach_options *options = stacks->home.tally.options;
	g_autoptr(GArray) ids = array__new(uint32_t);

	ptr_array_for_each (const struct stack_event, stack, stacks->events)
		if (stack->kind == PROBE_USER)
			g_array_append_val(ids, stack->id);
	return keepalive__new(options->rings, options->traced, ids, &stacks->keepalive);
}

struct error *stacks__attach(struct attachment *attachment, const struct stacking *stacking,
			     const struct probe *probes, size_t count)
{
	const struct tally tally = { attachment__options(attachment), "Attaching", 0, count };
	g_autoptr(GArray) piles = NULL;
	struct live_group *group;
	struct stacks *stacks;
	struct error *err;

	TRY(attachment__group(attachment, &group));
	stacks = g_new(struct stacks, 1);
	*stacks = (struct stacks){
		.batch = { &stacks_ops },
		.home = { attachment, group, *stacking, tally },
		.arena = arena__new(),
		.events = g_ptr_array_new_with_free_func((GDestroyNotify)stack_event__free),
		.layouts = g_hash_table_new(NULL, NULL),
	};
	attachment__add(attachment, &stacks->batch);
	piles = stacks__sort_out(stacks, probes, count);
	err = choose_max_active(probes, count, &stacks->max_active)
		      ?: stacks__attach_piles(stacks, piles);
	tally__end(&stacks->home.tally);
	return err ?: stacks__anchor(stacks);
}

struct error *stacks__check(bool in_kernel)
{
	autofree(tracefs) tracefs = NULL;

	TRY(tracefs__open(&tracefs));
	return tracefs__require(tracefs, in_kernel ? PROBE_KERNEL : PROBE_USER);
}

static struct error *attach_stacked(struct attachment *attachment, const struct probe *probes,
				    size_t count)
{
	if (probes->event->wrapper)
		return wrapped_stacks__attach(attachment, false, probes, count);
	return stacks__attach(attachment, &(struct stacking){ 0 }, probes, count);
}

static struct error *attach_single(struct attachment *attachment, const struct probe *probes,
				   size_t count)
{
	if (probes->event->wrapper)
		return wrapped_stacks__attach(attachment, true, probes, count);
	return stacks__attach(attachment, &(struct stacking){ .one_per_site = true }, probes,
			      count);
}

const struct way way_stacked = { "stacked", stacks__check, NULL, attach_stacked };
const struct way way_single = { "single", stacks__check, NULL, attach_single };
