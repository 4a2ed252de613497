/*
 * The sites that end the calls of functions with tail calls. Hundreds of functions may jump to one,
 * so those that read the same at their returns form a group, and share one site at each
 * instruction. A group has an internal event for each file.
 */
#include "util/resolve/event/shared_exits.h"

#include "util/resolve/event/naming.h"

struct file_sites {
	struct resolver *resolver;
	GArray *sites;
};

struct exit_group {
	const struct spec *spec;
	struct pairing pairing;
	GArray *resolved_args; /* with static data counted from the address 0 */
	const struct target *home; /* the file of that data, or NULL if there is none */
	GArray *files; /* of struct file_sites */
	GHashTable *known; /* of struct known_site */
};

struct known_site {
	uint64_t address;
	uint64_t function;
	const struct target *target;
};

struct shared_exits {
	struct arena *arena;
	GArray *groups;
	uint32_t first_number;
};

static guint known_site__hash(const void *site)
{
	return (guint)((const struct known_site *)site)->address;
}

static gboolean known_site__equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct known_site));
}

struct shared_exits *shared_exits__new(struct arena *arena, uint32_t first_number)
{
	return arena__struct(arena, shared_exits, arena, arena__array(arena, struct exit_group),
			     first_number);
}

static bool has_static_data(const struct fetch *fetch)
{
	return fetch && (fetch->op == FETCH_STATIC || has_static_data(fetch->left) ||
			 has_static_data(fetch->right));
}

/* Static data counts from the site, so the fetch changes if that moves back by @distance. */
static const struct fetch *move(struct arena *arena, const struct fetch *fetch, uint64_t distance)
{
	struct fetch moved;

	if (!has_static_data(fetch))
		return fetch;
	moved = *fetch;
	moved.number += fetch->op == FETCH_STATIC ? (int64_t)distance : 0;
	moved.left = move(arena, fetch->left, distance);
	moved.right = move(arena, fetch->right, distance);
	return fetch__new(arena, moved);
}

/* The types need only decode alike, since the call's own event shows the values. */
static bool exit_group__matches(const struct exit_group *a, const struct exit_group *b)
{
	if (a->home != b->home || a->resolved_args->len != b->resolved_args->len ||
	    a->pairing.is_go != b->pairing.is_go || a->pairing.registers != b->pairing.registers)
		return false;
	for (guint i = 0; i < a->resolved_args->len; i++) {
		const struct resolved_arg *x =
			&g_array_index(a->resolved_args, struct resolved_arg, i);
		const struct resolved_arg *y =
			&g_array_index(b->resolved_args, struct resolved_arg, i);

		/* The calls of a group save in one place, which two definitions cannot share. */
		if (x->saved_count && a->spec != b->spec)
			return false;
		if (!fetch__equal(x->fetch, y->fetch) || x->type->size != y->type->size ||
		    x->type->is_signed != y->type->is_signed ||
		    (x->type->kind != y->type->kind &&
		     !(type__is_scalar(x->type) && type__is_scalar(y->type))))
			return false;
	}
	return true;
}

static struct exit_group *find_group(struct shared_exits *exits,
				     const struct shared_request *request)
{
	struct resolver *resolver = request->read_at.resolver;
	g_autoptr(GArray) resolved_args = array__new(struct resolved_arg);
	struct exit_group wanted = { request->spec, *request->pairing, resolved_args };

	array_for_each (const struct resolved_arg, resolved, request->resolved_args) {
		struct resolved_arg kept = *resolved;

		if (!resolved->after_call)
			continue;
		if (has_static_data(kept.fetch))
			wanted.home = resolver->target;
		kept.fetch = move(resolver->arena, kept.fetch, request->read_at.address);
		kept.type = kept.type ?: &type__x64;
		g_array_append_val(resolved_args, kept);
	}
	array_for_each (struct exit_group, group, exits->groups)
		if (exit_group__matches(group, &wanted))
			return group;
	wanted.resolved_args =
		arena__own(exits->arena, g_array_unref, g_steal_pointer(&resolved_args));
	wanted.files = arena__array(exits->arena, struct file_sites);
	wanted.known = arena__own(
		exits->arena, g_hash_table_unref,
		g_hash_table_new_full(known_site__hash, known_site__equal, g_free, NULL));
	g_array_append_val(exits->groups, wanted);
	return &g_array_index(exits->groups, struct exit_group, exits->groups->len - 1);
}

static GArray *exit_group__sites_in(struct exit_group *group, struct resolver *resolver)
{
	array_for_each (const struct file_sites, file, group->files)
		if (file->resolver->target == resolver->target)
			return file->sites;
	array__push(group->files, file_sites, resolver,
		    arena__array(resolver->scratch, struct site));
	return exit_group__sites_in(group, resolver);
}

static const struct fetch *fetch_at(const struct exit_group *group, const struct call_end *end,
				    const struct probe_addr *probe_addr, const struct fetch *fetch)
{
	struct resolver *resolver = end->at.resolver;

	if (end->role != SITE_EXIT)
		return fetch__unavailable(resolver->arena, "the call has not ended");
	if (has_static_data(fetch) && resolver->target != group->home)
		return fetch__unavailable(resolver->arena, "the call ends in another file");
	return probe_addr__check(resolver, probe_addr,
				 move(resolver->arena, fetch, -probe_addr->address));
}

static void exit_group__add_site(struct exit_group *group, uint32_t number,
				 const struct call_end *end)
{
	struct resolver *resolver = end->at.resolver;
	const struct known_site key = { end->at.address, end->shared->function, resolver->target };
	struct shared_exit *shared;
	struct site site;
	struct probe_addr probe_addr;

	if (g_hash_table_contains(group->known, &key))
		return;
	g_hash_table_add(group->known, g_memdup2(&key, sizeof(key)));
	if (!site__make_shared(end, &group->pairing, &site, &probe_addr))
		return;
	site.shared = shared = arena__copy(resolver->arena, end->shared, sizeof(*shared));
	shared->group = number;
	site.fetches =
		arena__make(resolver->arena, const struct fetch *, group->resolved_args->len);
	for (guint i = 0; i < group->resolved_args->len; i++)
		site.fetches[i] =
			fetch_at(group, end, &probe_addr,
				 g_array_index(group->resolved_args, struct resolved_arg, i).fetch);
	g_array_append_val(exit_group__sites_in(group, resolver), site);
}

uint32_t shared_exits__add(struct shared_exits *exits, const struct shared_request *request)
{
	struct exit_group *group = find_group(exits, request);
	const uint32_t number =
		exits->first_number + (group - &g_array_index(exits->groups, struct exit_group, 0));

	array_for_each (const struct call_end, end, request->ends)
		exit_group__add_site(group, number, end);
	return number;
}

static void add_event(const struct exit_group *group, const struct file_sites *file,
		      struct plan *plan)
{
	struct event *event = plan__add_event(
		plan, "probe", arena__printf(plan->arena, "__exits_%u", plan->events->len));
	struct argument *arguments =
		arena__make(plan->arena, struct argument, group->resolved_args->len);

	array_for_each (const struct resolved_arg, resolved, group->resolved_args)
		arguments[event->argument_count++] =
			(struct argument){ resolved->name, resolved->type,
					   .saved_count = resolved->saved_count };
	event->arguments = arguments;
	event->spec = group->spec;
	event->target = resolver__plan_target(file->resolver);
	event->is_return = event->is_paired = event->is_internal = true;
	event->from_glob = spec__is_glob(group->spec);
	g_array_append_vals(event->sites, file->sites->data, file->sites->len);
}

void shared_exits__add_events(struct shared_exits *exits, struct plan *plan)
{
	array_for_each (const struct exit_group, group, exits->groups)
		array_for_each (const struct file_sites, file, group->files)
			add_event(group, file, plan);
}
