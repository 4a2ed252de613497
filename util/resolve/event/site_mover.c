/*
 * The sites on one instruction share a trap, so they move together or not at all. Where the order
 * of hits matters, none moves onto or past another: those on one instruction fire in no certain
 * order.
 */
#include "util/resolve/event/site_mover.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/resolve/code/emulated.h"

struct site_mover {
	struct move_options options;
	struct arena *arena;
	GHashTable *resolvers; /* by their struct plan_target */
};

struct placed_site {
	const struct event *event;
	guint index;
};

static struct site *site_of(const struct placed_site *placed)
{
	return &g_array_index(placed->event->sites, struct site, placed->index);
}

struct site_mover *site_mover__new(const struct move_options *options)
{
	struct arena *arena = arena__new();

	return arena__struct(arena, site_mover, *options, arena, arena__table(arena));
}

void site_mover__free(struct site_mover *mover)
{
	if (mover)
		arena__free(mover->arena);
}

void site_mover__adopt(struct site_mover *mover, struct arena *arena, const GPtrArray *resolvers)
{
	arena__own(mover->arena, arena__free, arena);
	ptr_array_for_each (struct resolver, resolver, resolvers)
		g_hash_table_insert(mover->resolvers, (void *)resolver__plan_target(resolver),
				    resolver);
}

/* Rewrites the fetches of one site for another instruction. */
struct rewriter {
	struct resolver *resolver;
	const struct emulated_place *place;
	int64_t distance;
	bool is_at_return; /* of a return probe, whose registers do not depend on its place */
	bool has_failed;
};

static const struct fetch *rewrite_register(struct rewriter *rewriter, const struct fetch *fetch)
{
	struct arena *arena = rewriter->resolver->arena;
	const struct arch *arch = rewriter->resolver->arch;
	const struct register_source *source = &rewriter->place->registers[fetch->number];

	if (fetch->number == arch->program_counter)
		return fetch__offset(arena, fetch, -rewriter->distance);
	rewriter->has_failed |= !source->is_known;
	if (source->base != fetch->number)
		fetch = fetch__register(arena, source->base);
	fetch = fetch__offset(arena, fetch, source->offset);
	return source->is_loaded ? fetch__read(arena, FETCH_MEMORY, fetch, arch->word_size, false)
				 : fetch;
}

static const struct fetch *rewrite(struct rewriter *rewriter, const struct fetch *fetch)
{
	struct fetch node;

	if (!fetch)
		return NULL;
	if (fetch->op == FETCH_REGISTER && !rewriter->is_at_return)
		return rewrite_register(rewriter, fetch);
	node = *fetch;
	node.left = rewrite(rewriter, fetch->left);
	node.right = rewrite(rewriter, fetch->right);
	if (node.op == FETCH_STATIC)
		node.number -= rewriter->distance;
	else if (node.left == fetch->left && node.right == fetch->right)
		return fetch;
	/* tracefs takes only one offset for each read. */
	if (fetch__is_read(&node) && node.left->op == FETCH_ADD &&
	    node.left->right->op == FETCH_CONSTANT) {
		node.number = (int64_t)((uint64_t)node.number + (uint64_t)node.left->right->number);
		node.left = node.left->left;
	}
	fetch = fetch__new(rewriter->resolver->arena, node);
	rewriter->has_failed |= fetch->op == FETCH_UNAVAILABLE;
	return fetch;
}

static bool uses_register(const struct fetch *fetch, int64_t number)
{
	return fetch && ((fetch->op == FETCH_REGISTER && fetch->number == number) ||
			 uses_register(fetch->left, number) || uses_register(fetch->right, number));
}

static const struct fetch **rewrite_values(struct rewriter *rewriter,
					   const struct fetch *const *fetches, size_t count)
{
	const struct emulated_place *place = rewriter->place;
	const struct fetch **moved =
		arena__make(rewriter->resolver->arena, const struct fetch *, count);

	for (size_t i = 0; i < count && fetches[i]; i++) {
		rewriter->has_failed |=
			!rewriter->is_at_return && fetch__reads_memory(fetches[i]) &&
			(place->writes_elsewhere ||
			 (place->writes_frame &&
			  uses_register(fetches[i], rewriter->resolver->arch->stack_pointer)));
		moved[i] = rewrite(rewriter, fetches[i]);
	}
	return moved;
}

/* The registers that hold a frame and its return address. */
static uint64_t frame_registers(const struct arch *arch)
{
	return 1ULL << arch->stack_pointer |
	       (arch->pushed_by_call ? 0 : 1ULL << arch->link_register);
}

static const struct fetch *make_guard(struct arena *arena, const struct arch *arch,
				      struct flag_test test)
{
	const struct fetch *flags = fetch__register(arena, arch->flags), *result = flags;

	if (test.folded)
		result = fetch__binary(
			arena, FETCH_XOR, flags,
			fetch__binary(arena, FETCH_AND,
				      fetch__binary(arena, FETCH_SHIFT_RIGHT, flags,
						    fetch__constant(arena, test.shift)),
				      fetch__constant(arena, test.folded)));
	result = fetch__binary(arena, FETCH_AND, result, fetch__constant(arena, test.mask));
	return test.is_negated
		       ? fetch__binary(arena, FETCH_EQUAL, result, fetch__constant(arena, 0))
		       : result;
}

/* Returns false if @site would fetch anything else at @place. */
static bool site__move(struct site *site, const struct event *event, struct resolver *resolver,
		       const struct emulated_place *place)
{
	struct rewriter rewriter = { resolver, place, (int64_t)(place->address - site->address),
				     site->role == SITE_RETURN };

	site->fetches = rewrite_values(&rewriter, site->fetches, event->argument_count);
	if (site->saved)
		site->saved = rewrite_values(&rewriter, site->saved, SAVED_LIMIT);
	site->frame = rewrite(&rewriter, site->frame);
	site->thread = rewrite(&rewriter, site->thread);
	site->fingerprint = rewrite(&rewriter, site->fingerprint);
	site->guard = place->guard.mask ? make_guard(resolver->arena, resolver->arch, place->guard)
					: NULL;
	site->address = place->address;
	site->is_emulated = place->is_emulated;
	site->place += rewriter.distance;
	site->moved_by = (int32_t)rewriter.distance;
	return !rewriter.has_failed &&
	       !(rewriter.is_at_return && place->written & frame_registers(resolver->arch));
}

/* Whoever names an instruction gets that. Only a call's end is as good some steps before. */
static bool may_move(const struct placed_site *placed, bool is_backward)
{
	return !placed->event->spec->point.offset && !placed->event->user_program &&
	       (!is_backward || site_of(placed)->role == SITE_EXIT);
}

static void log_move(struct resolver *resolver, uint64_t from, uint64_t to)
{
	if (resolver->options->log->level >= LOG_LEVEL_DEBUG)
		log__debug(resolver->options->log, "Moved %s to %s.",
			   resolver__name_address(resolver, from),
			   resolver__name_address(resolver, to));
}

/* Moves all @count sites, which are on @instruction, or none. Each may become several. */
static void move_together(const struct site_mover *mover, const struct emulated_search *search,
			  const struct instruction *instruction, const struct placed_site *sites,
			  size_t count)
{
	const struct arch *arch = search->resolver->arch;
	const bool is_backward = instruction->flow == FLOW_RETURN;
	g_autoptr(GArray) places = array__new(struct emulated_place),
			  moved = array__new(struct site);

	if ((is_backward && mover->options.has_stacks) ||
	    !emulated_places__find(search, instruction, places))
		return;
	array_for_each (const struct emulated_place, place, places) {
		/* A stack is unwound as if it were sampled at the old address. */
		if (mover->options.has_stacks &&
		    place->written & (frame_registers(arch) | arch->callee_saved))
			return;
		for (size_t i = 0; i < count; i++) {
			struct site site = *site_of(&sites[i]);

			if (!may_move(&sites[i], is_backward) ||
			    !site__move(&site, sites[i].event, search->resolver, place))
				return;
			g_array_append_val(moved, site);
		}
	}
	array_for_each (const struct emulated_place, place, places)
		log_move(search->resolver, instruction->address, place->address);
	for (guint i = 0; i < moved->len; i++)
		if (i < count)
			*site_of(&sites[i]) = g_array_index(moved, struct site, i);
		else
			g_array_append_val(sites[i % count].event->sites,
					   g_array_index(moved, struct site, i));
}

static int compare_files(const struct placed_site *a, const struct placed_site *b)
{
	return a->event->target == b->event->target
		       ? 0
		       : strcmp(a->event->target->path, b->event->target->path);
}

static int placed_site__compare(const void *left, const void *right)
{
	const struct placed_site *a = left, *b = right;

	return compare_files(a, b) ?: COMPARE(site_of(a)->address, site_of(b)->address);
}

/* With flags that it does not know, the call fails in another way where they exist. */
static bool running_kernel__has_shadow_stacks(void)
{
	enum {
		MAP_SHADOW_STACK = 453
	};

	return syscall(MAP_SHADOW_STACK, 0, 0, ~0U) < 0 && errno == EINVAL;
}

static void list_addresses(const struct placed_site *sites, size_t count, GHashTable *addresses)
{
	for (size_t i = 0; addresses && i < count; i++)
		g_hash_table_add(addresses, GSIZE_TO_POINTER(site_of(&sites[i])->address));
}

/* Moves those of one file's @count sites that are on return instructions, or else the others. */
static void move_in_file(const struct site_mover *mover, struct emulated_search *search,
			 const struct placed_site *sites, size_t count, bool moves_returns)
{
	list_addresses(sites, count, search->occupied);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		struct instruction instruction;

		while (end < count &&
		       site_of(&sites[end])->address == site_of(&sites[first])->address)
			end++;
		search->resolver =
			g_hash_table_lookup(mover->resolvers, sites[first].event->target);
		if (!search->resolver || site_of(&sites[first])->moved_by ||
		    !instruction__decode(search->resolver, site_of(&sites[first])->address,
					 &instruction))
			continue;
		for (size_t i = first; i < end; i++)
			site_of(&sites[i])->is_emulated = instruction.is_emulated;
		if (instruction.is_emulated || (instruction.flow == FLOW_RETURN) != moves_returns)
			continue;
		/* A store may be what starts a restartable sequence, which a trap would abort. */
		search->worst =
			mover->options.shows_hits ||
					target__has_section(search->resolver->target, "__rseq_cs")
				? HAZARD_NONE
				: HAZARD_FAULTS;
		move_together(mover, search, &instruction, sites + first, end - first);
	}
}

/*
 * Replaces the exits of the function that has the exit @index with sites in its callers, if that
 * exit is still single-stepped. They go to the end of the event's sites.
 */
static bool move_to_callers(const struct emulated_search *search, const struct event *event,
			    guint index)
{
	const struct site exit = g_array_index(event->sites, struct site, index);
	g_autoptr(GArray) callers = array__new(struct caller_places),
			  moved = array__new(struct site);
	struct instruction instruction;

	if (exit.role != SITE_EXIT || exit.moved_by ||
	    !may_move(&(struct placed_site){ event, index }, true) ||
	    !instruction__decode(search->resolver, exit.address, &instruction) ||
	    instruction.flow != FLOW_RETURN || instruction.is_emulated ||
	    !emulated_places__find_in_callers(search, &instruction, callers))
		return false;
	array_for_each (const struct caller_places, places, callers) {
		struct site site = exit;

		if (!site__move(&site, event, search->resolver, &places->emulated)) {
			site = exit;
			if (!site__move(&site, event, search->resolver, &places->at_resume))
				return false;
		}
		g_array_append_val(moved, site);
	}
	array_for_each (const struct site, site, moved)
		log_move(search->resolver, exit.address, site->address);
	for (guint i = event->sites->len; i--;) {
		const struct site *other = &g_array_index(event->sites, struct site, i);

		if (other->role == SITE_EXIT && other->copy == exit.copy)
			g_array_remove_index(event->sites, i);
	}
	g_array_append_vals(event->sites, moved->data, moved->len);
	return true;
}

static void list_event_addresses(const struct event *event, GHashTable *addresses)
{
	array_for_each (const struct site, site, event->sites)
		g_hash_table_add(addresses, GSIZE_TO_POINTER(site->address));
}

/* Only where calls are paired, so that a caller that was not found shows as a lost return. */
static void move_exits_to_callers(const struct site_mover *mover, struct emulated_search *search,
				  const struct placed_site *sites, size_t count)
{
	g_autoptr(GPtrArray) events = g_ptr_array_new();

	for (size_t i = 0; i < count; i++) {
		if (sites[i].index)
			continue;
		g_ptr_array_add(events, (void *)sites[i].event);
		list_event_addresses(sites[i].event, search->occupied);
	}
	/* The time of a caller's page fault is not the call's. */
	search->worst = HAZARD_NONE;
	ptr_array_for_each (const struct event, event, events) {
		search->resolver = g_hash_table_lookup(mover->resolvers, event->target);
		for (guint i = 0; search->resolver && event->is_paired && !event->is_internal &&
				  i < event->sites->len;
		     i++)
			if (move_to_callers(search, event, i))
				list_event_addresses(event, search->occupied);
	}
}

void site_mover__run(struct site_mover *mover, struct plan *plan)
{
	g_autoptr(GArray) all = array__new(struct placed_site);
	const bool avoids_calls = running_kernel__has_shadow_stacks();
	bool keeps_order = mover->options.shows_hits || plan->spans->len;
	const struct placed_site *sites;

	ptr_array_for_each (const struct event, event, plan->events) {
		keeps_order |= event->is_paired;
		for (guint i = 0;
		     event->spec && event->target->kind == TARGET_BINARY && i < event->sites->len;
		     i++)
			array__push(all, placed_site, event, i);
	}
	g_array_sort(all, placed_site__compare);
	sites = (const void *)all->data;
	for (size_t first = 0, end = 1; first < all->len; first = end++) {
		g_autoptr(GHashTable) occupied = keeps_order ? g_hash_table_new(NULL, NULL) : NULL;
		struct emulated_search search = { .avoids_calls = avoids_calls, occupied };

		while (end < all->len && !compare_files(&sites[first], &sites[end]))
			end++;
		move_in_file(mover, &search, sites + first, end - first, false);
		move_in_file(mover, &search, sites + first, end - first, true);
		if (occupied && !mover->options.has_stacks)
			move_exits_to_callers(mover, &search, sites + first, end - first);
	}
}
