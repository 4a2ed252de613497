/* Sites with the same name and the same arguments make one event. */
#include <inttypes.h>
#include <string.h>

#include "util/base/source_path.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/point/namesakes.h"

enum {
	LONGEST_DESCRIPTION = 1 << 16 /* of a type */
};

struct event_builder {
	struct resolver *resolver;
	const struct spec *spec;
	const struct plan_target *target;
	struct plan *plan;
	/* From an event, by group and name, to its first candidate. NULL if there is only one. */
	GHashTable *first_candidates;
	/* From "EVENT FUNCTION" to a GPtrArray of the struct function_identity that go by those. */
	GHashTable *namesakes;
	GHashTable *sharers; /* from an event to a GPtrArray of names */
	GHashTable *doubted; /* the events that have been given a doubt as their reason */
};

/* A kept event simply lacks what its sites cannot read. */
static bool is_listed(const struct resolver *resolver, const struct resolved_arg *resolved)
{
	return resolver->options->live || resolved_arg__is_available(resolved);
}

static void describe_type(const struct type *type, GString *out)
{
	g_string_append_printf(out, "%d,%u,%d%d%d%d,%zu", type->kind, type->size, type->is_signed,
			       type->is_big_endian, type->is_hex, type->may_be_errno, type->count);
	if (type->element)
		describe_type(type->element, out);
	for (size_t i = 0; type->members && i < type->count; i++) {
		const struct member *member = &type->members[i];

		g_string_append_printf(out, ",%s@%" PRIu64 ":%u=%" PRIu64 "{", member->name ?: "",
				       member->bit_offset, member->bit_size, member->tag);
		/* A damaged file's unions could take for ever. */
		if (out->len < LONGEST_DESCRIPTION)
			describe_type(member->type, out);
		g_string_append_c(out, '}');
	}
	for (size_t i = 0; type->enumerators && i < type->count; i++)
		g_string_append_printf(out, ",%s", type->enumerators[i].name);
}

/* Returns what the sites of one event must agree on: a word per argument, or "" for any. */
static GPtrArray *make_signature(const struct resolver *resolver, const struct candidate *candidate)
{
	const enum site_role role = candidate->sites[0].role;
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(words, g_strdup((resolver->options->live ? candidate->is_paired
								 : role == SITE_RETURN)
						? "return"
						: "plain"));
	array_for_each (const struct resolved_arg, resolved, candidate->resolved_args) {
		GString *word;

		if (!is_listed(resolver, resolved))
			continue;
		word = g_string_new(NULL);
		/* To the kernel, a bitfield has the type of its container. */
		if (resolved->cast && !resolver->options->live)
			g_string_printf(word, "%s:%s", resolved->name,
					strchr(resolved->cast, '/') ?: resolved->cast);
		else if (resolved->type)
			g_string_printf(word, "%s:%d%d:", resolved->name, resolved->after_call,
					resolved->saved_count);
		/* The type of a part follows from its owner's. */
		if (resolved->type && resolver->options->live && !resolved->is_part)
			describe_type(resolved->type, word);
		g_ptr_array_add(words, g_string_free(word, false));
	}
	return words;
}

static bool fits(const GPtrArray *event, const GPtrArray *candidate)
{
	if (event->len != candidate->len)
		return false;
	for (guint i = 0; i < event->len; i++)
		if (*(const char *)candidate->pdata[i] &&
		    strcmp(event->pdata[i], candidate->pdata[i]) != 0)
			return false;
	return true;
}

static bool may_join(const struct resolver *resolver, struct candidate *first_candidate,
		     const struct candidate *candidate)
{
	g_autoptr(GPtrArray) signature = make_signature(resolver, candidate);

	if (!first_candidate->signature)
		first_candidate->signature = make_signature(resolver, first_candidate);
	return fits(first_candidate->signature, signature);
}

static guint event__hash(const void *event)
{
	return g_str_hash(((const struct event *)event)->name);
}

static gboolean event__has_same_name(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return !strcmp(a->name, b->name) && !strcmp(a->group, b->group);
}

static struct event *add_event(struct event_builder *builder, const struct candidate *candidate,
			       const char *group, const char *name)
{
	struct resolver *resolver = builder->resolver;
	struct event *event = plan__add_event(builder->plan, group, name);
	struct argument *arguments =
		arena__make(resolver->arena, struct argument, candidate->resolved_args->len);

	event->spec = builder->spec;
	event->target = builder->target;
	event->is_return = builder->spec->point.is_return || candidate->is_paired;
	event->is_paired = candidate->is_paired;
	event->from_glob = spec__is_glob(builder->spec) || builder->spec->point.last_line;
	event->arguments = arguments;
	array_for_each (const struct resolved_arg, resolved, candidate->resolved_args) {
		if (!is_listed(resolver, resolved))
			continue;
		arguments[event->argument_count++] =
			(struct argument){ resolved->name,
					   resolved->type ?: &type__x64,
					   candidate->is_paired && !resolved->after_call,
					   resolved->saved_count,
					   resolved->first_part,
					   resolved->parts ? resolved->parts->len : 0 };
		event->part_count += resolved->is_part;
		resolved_arg__note_source(resolved, resolver->arena, event,
					  &arguments[event->argument_count - 1]);
	}
	return event;
}

static struct event *find_named_event(struct event_builder *builder,
				      const struct candidate *candidate)
{
	struct resolver *resolver = builder->resolver;
	const char *group = naming__group(resolver, builder->spec, &candidate->srcloc);

	for (unsigned int copy = 0;; copy++) {
		const char *name = naming__event(resolver, builder->spec, &candidate->srcloc, copy);
		void *event, *first_candidate;

		if (!builder->first_candidates)
			return add_event(builder, candidate, group, name);
		if (!g_hash_table_lookup_extended(builder->first_candidates,
						  &(struct event){ .group = group, .name = name },
						  &event, &first_candidate)) {
			event = add_event(builder, candidate, group, name);
			g_hash_table_insert(builder->first_candidates, event, (void *)candidate);
			return event;
		}
		if (may_join(resolver, first_candidate, candidate))
			return event;
	}
}

/* A report has to say which function ran, so each gets a live event of its own, under one name. */
static struct event *find_event(struct event_builder *builder, const struct candidate *candidate)
{
	struct resolver *resolver = builder->resolver;
	struct event *named = find_named_event(builder, candidate);
	struct function_identity identity;
	GPtrArray *namesakes;
	char *key;

	if (!resolver->options->live || (resolver->options->joins_namesakes && named->sites->len))
		return named;
	identity = function_identity__of(resolver, &candidate->srcloc);
	key = g_strdup_printf("%u %s", named->index, identity.name ?: "");
	namesakes = g_hash_table_lookup(builder->namesakes, key);
	if (namesakes)
		g_free(key);
	else
		g_hash_table_insert(builder->namesakes, key, namesakes = g_ptr_array_new());
	ptr_array_for_each (struct function_identity, other, namesakes)
		if (function_identity__equal(other, &identity))
			return other->event;
	identity.event = named;
	if (named->sites->len) {
		identity.event = add_event(builder, candidate, named->group, named->name);
		/* These have the types that @candidate cannot tell, if it lacks an argument. */
		identity.event->arguments = named->arguments;
	}
	g_ptr_array_add(namesakes, arena__copy(resolver->scratch, &identity, sizeof(identity)));
	g_ptr_array_add(resolver->identities, namesakes->pdata[namesakes->len - 1]);
	return identity.event;
}

static void add_sharers(struct event_builder *builder, struct event *event,
			const char *const *sharers)
{
	GPtrArray *names = g_hash_table_lookup(builder->sharers, event);

	if (!names)
		g_hash_table_insert(builder->sharers, event, names = g_ptr_array_new());
	for (; *sharers; sharers++)
		if (!g_ptr_array_find_with_equal_func(names, *sharers, g_str_equal, NULL))
			g_ptr_array_add(names, (void *)*sharers);
}

static void mark_shared(void *event, void *sharers, void *arena)
{
	enum {
		MOST_NAMES = 5
	};
	const GPtrArray *names = sharers;
	g_autoptr(GString) reason = g_string_new("it shares its code with ");

	for (guint i = 0; i < MIN(names->len, MOST_NAMES); i++)
		g_string_append_printf(reason, "%s%s", i ? ", " : "",
				       (const char *)names->pdata[i]);
	if (names->len > MOST_NAMES)
		g_string_append_printf(reason, " and %u more", names->len - MOST_NAMES);
	event__mark_inexact(event, arena, reason->str);
}

/*
 * Two inlined instances may begin at one instruction. tracefs takes both only if they read
 * differently.
 */
static bool repeats_site(const struct event *event, const struct site *site)
{
	for (guint i = event->sites->len; i--;) {
		const struct site *other = &g_array_index(event->sites, struct site, i);
		size_t same = 0;

		if (other->place != site->place || other->role != site->role ||
		    g_strcmp0(other->base_symbol, site->base_symbol))
			return false;
		while (same < event->argument_count &&
		       fetch__equal(other->fetches[same], site->fetches[same]))
			same++;
		if (same == event->argument_count && other->copy == site->copy)
			return true;
	}
	return false;
}

static void keep_words(const struct candidate *candidate, struct site *site)
{
	size_t count = 0;

	for (guint i = 0; i < candidate->resolved_args->len; i++) {
		if (!resolved_arg__is_available(
			    &g_array_index(candidate->resolved_args, struct resolved_arg, i)))
			continue;
		site->fetches[count] = site->fetches[i];
		site->words[count++] = site->words[i];
	}
}

/* The sites of a pattern may be on several lines, and then the event has none. */
static void note_line(const struct event_builder *builder, struct event *event,
		      const struct candidate *candidate)
{
	struct arena *arena = builder->plan->arena;
	const struct site *site = candidate->sites;

	if (event->sites->len &&
	    (event->line != site->line || g_strcmp0(event->file, site->file))) {
		event->file = NULL;
		event->line = 0;
	} else if (!event->sites->len && site->file) {
		event->file = site->file;
		event->line = site->line;
	}
	if (builder->spec->point.last_line && event->file && !event->shown_point)
		event->shown_point = arena__printf(
			arena, "%s:%u", source_path__last_part(event->file), event->line);
}

static struct error *add_candidate(struct event_builder *builder, const struct candidate *candidate)
{
	struct event *event = find_event(builder, candidate);
	const uint32_t copy = candidate->is_paired ? event->sites->len : 0;

	if (event__shown_count(event) > SPEC_ARG_LIMIT)
		return error__new(
			ERROR_TOO_BIG,
			"%s has %zu arguments, and the limit is %d. Name the ones that you need.",
			event->name, event__shown_count(event), SPEC_ARG_LIMIT);
	if (builder->resolver->options->live && point__names_lines(&builder->spec->point))
		note_line(builder, event, candidate);
	if (candidate->srcloc.doubt && g_hash_table_add(builder->doubted, event))
		event__mark_inexact(event, builder->plan->arena,
				    doubt__reason(candidate->srcloc.doubt));
	if (candidate->srcloc.sharers)
		add_sharers(builder, event, candidate->srcloc.sharers);
	for (struct site *site = candidate->sites; site < candidate->sites + candidate->site_count;
	     site++) {
		site->copy = copy;
		if (!builder->resolver->options->live)
			keep_words(candidate, site);
		if (!repeats_site(event, site))
			g_array_append_val(event->sites, *site);
	}
	return NULL;
}

static struct error *check_length(const char *what, const char *name, const char *suffix)
{
	if (!name || strlen(name) + strlen(suffix) <= SPEC_NAME_LIMIT)
		return NULL;
	return error__new(ERROR_TOO_BIG, "The %s name %s%s is too long: it can have %d characters.",
			  what, name, suffix, SPEC_NAME_LIMIT);
}

struct error *candidates__add_events(struct resolver *resolver, const struct spec *spec,
				     const GArray *candidates, const struct plan_target *target,
				     struct plan *plan)
{
	g_autoptr(GHashTable) first_candidates =
		candidates->len > 1 ? g_hash_table_new(event__hash, event__has_same_name) : NULL;
	g_autoptr(GHashTable) namesakes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								(GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) sharers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) doubted = g_hash_table_new(NULL, NULL);
	struct event_builder builder = { resolver,	   spec,      target,  plan,
					 first_candidates, namesakes, sharers, doubted };

	TRY(check_length("group", spec->group, ""));
	TRY(check_length("event", spec->event, spec->point.is_return ? "__return" : ""));
	/* The sites that have every argument get the plain name. */
	for (int lacks = 0; lacks <= 1; lacks++)
		array_for_each (const struct candidate, candidate, candidates)
			if (candidate->lacks_argument == lacks)
				TRY(add_candidate(&builder, candidate));
	g_hash_table_foreach(sharers, mark_shared, plan->arena);
	return NULL;
}
