#include "util/object/hookup.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "util/attach/wrapper.h"
#include "util/base/array.h"
#include "util/bpf/load.h"
#include "util/object/prologue.h"
#include "util/object/setting.h"

/* perf fills a map of this name unasked, for its own headers' puts(). */
#define STDOUT_MAP "__bpf_stdout__"

/* A program that probe attaches. */
struct hook {
	struct wrapper wrapper;
	struct hookup *hookup;
	const struct object_program *program;
	GPtrArray *tracepoints; /* of struct existing */
};

struct hookup {
	struct user_object *object;
	struct existing_set *events;
	GArray *hooks, *settings;
	GArray *fds; /* a program array is emptied once no descriptor holds it */
	struct gate *gate;
	struct prologue_context context;
	bool needs_calls;
};

static struct error *hook__make_next_table(const struct hook *hook, int next, int *ret)
{
	TRY(kernel_map__create(BPF_MAP_TYPE_PROG_ARRAY, sizeof(uint32_t), sizeof(next), 1, ret));
	g_array_append_val(hook->hookup->fds, *ret);
	if (bpf_map_update_elem(*ret, &(uint32_t){ 0 }, &next, BPF_ANY))
		return error__system(errno, "Cannot chain two BPF programs");
	return NULL;
}

static struct error *hook__wrap(struct wrapper *wrapper, const struct tagged_probes *sites,
				int attach_type, int *program)
{
	const struct hook *hook = (const struct hook *)wrapper;
	autofree(code) prologue = code__new();
	int next_table = -1;

	if (*program >= 0)
		TRY(hook__make_next_table(hook, *program, &next_table));
	TRY(prologue__emit(&hook->hookup->context, sites, prologue));
	TRY(callee__load(&hook->program->callee, prologue, attach_type, next_table, program));
	g_array_append_val(hook->hookup->fds, *program);
	return NULL;
}

static void hook__clear(void *hook)
{
	g_ptr_array_unref(((struct hook *)hook)->tracepoints);
}

struct hookup *hookup__new(struct user_object *object, struct existing_set *events)
{
	struct hookup *hookup = g_new(struct hookup, 1);

	*hookup = (struct hookup){ .object = object,
				   .events = events,
				   .hooks = array__new(struct hook),
				   .settings = array__new(struct setting),
				   .fds = fd_list__new(),
				   .context = { .dispatch = dispatch__new(), .calls = -1 } };
	hookup->context.fds = hookup->fds;
	g_array_set_clear_func(hookup->hooks, hook__clear);
	array_for_each (const struct object_program, program, object->programs)
		if (section__has_callee(&program->section))
			g_array_append_vals(
				hookup->hooks,
				&(struct hook){
					{ hook__wrap }, hookup, program, g_ptr_array_new() },
				1);
	return hookup;
}

void hookup__free(struct hookup *hookup)
{
	if (!hookup)
		return;
	g_array_unref(hookup->hooks);
	g_array_unref(hookup->settings);
	g_array_unref(hookup->fds);
	gate__free(hookup->gate);
	dispatch__free(hookup->context.dispatch);
	fd__close(&hookup->context.calls);
	g_free(hookup);
}

static bool hookup__sets(const struct hookup *hookup, const struct bpf_map *map)
{
	array_for_each (const struct setting, setting, hookup->settings)
		if (setting->map == map)
			return true;
	return false;
}

static struct error *hookup__set(struct hookup *hookup, const char *text)
{
	return settings__parse(hookup->object->arena, text, hookup->object->bpf, hookup->events,
			       hookup->settings);
}

struct error *hookup__configure(struct hookup *hookup, const GPtrArray *settings)
{
	struct bpf_map *map;

	ptr_array_for_each (const char, text, settings)
		TRY(hookup__set(hookup, text));
	bpf_object__for_each_map (map, hookup->object->bpf) {
		const char *name = bpf_map__name(map);

		if (bpf_map__type(map) != BPF_MAP_TYPE_PERF_EVENT_ARRAY ||
		    hookup__sets(hookup, map))
			continue;
		if (!strcmp(name, STDOUT_MAP))
			TRY(existing_set__add(hookup->events, STDOUT_MAP "=bpf-output")
				    ?: hookup__set(hookup,
						   "maps." STDOUT_MAP ".event=" STDOUT_MAP));
		else
			log__note(hookup->object->log,
				  "The map %s holds no event. To see what is sent to it, add "
				  "-e out=bpf-output --set maps.%s.event=out",
				  name, name);
	}
	return NULL;
}

/* Makes the name of @event differ from those in @names, if its section allows that. */
static struct error *hook__name_event(const struct hook *hook, struct event *event,
				      struct arena *arena, GHashTable *names)
{
	const char *wanted = event->name;

	for (int suffix = 1;
	     !g_hash_table_add(names, g_strdup_printf("%s:%s", event->group, event->name));
	     suffix++) {
		if (!hook->program->section.force)
			return error__new(
				ERROR_EXISTS,
				"The event name '%s' is taken. Give another with NAME=, or "
				"put force=yes; before the definition to get a suffix.",
				wanted);
		event->name = arena__printf(arena, "%s_%d", wanted, suffix);
	}
	return NULL;
}

static struct error *hook__resolve(struct hook *hook, struct targets *targets,
				   struct resolve_options options, struct plan *plan,
				   GHashTable *names)
{
	const struct section *section = &hook->program->section;
	const size_t first = plan->events->len;

	if (section->kind == SECTION_TRACEPOINT)
		return existing_set__match(hook->hookup->events, section->text, hook->tracepoints);
	options.inlines = section->inlines ?: options.inlines;
	options.needs_own_exits = section->spec.point.is_return;
	options.joins_namesakes = true;
	TRY(resolve__plan(targets, &section->spec, 1, &options, plan));
	for (size_t i = first; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];

		if (event->is_internal)
			continue;
		TRY(hook__name_event(hook, event, plan->arena, names));
		event->wrapper = &hook->wrapper;
		hook->hookup->needs_calls |= event__is_handled_at_return(event);
	}
	if (section->spec.arg_count > CALLEE_ARGUMENT_LIMIT)
		log__note(options.log, "The program %s gets only the first %d of its arguments.",
			  hook->program->callee.name, CALLEE_ARGUMENT_LIMIT);
	return NULL;
}

struct error *hookup__resolve(struct hookup *hookup, struct targets *targets,
			      const struct resolve_options *options, struct plan *plan)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	array_for_each (struct hook, hook, hookup->hooks)
		TRY(user_object__blame(hookup->object, hook->program,
				       hook__resolve(hook, targets, *options, plan, names)));
	return NULL;
}

static struct error *hook__attach_tracepoints(const struct hook *hook)
{
	autofree(code) prologue = code__new();
	autoclose int program = -1;

	prologue__emit_gate(hook->hookup->gate, prologue);
	TRY(callee__load(&hook->program->callee, prologue, 0, -1, &program));
	ptr_array_for_each (const struct existing, tracepoint, hook->tracepoints) {
		struct error *err = existing__set_program(tracepoint, program);

		if (err)
			return error__hint(
				error__prefix(err, "%s: ", existing__name(tracepoint)),
				"That must be a tracepoint, and the program must read only its fields.");
	}
	return NULL;
}

struct error *hookup__prepare(struct hookup *hookup, const struct traced_tasks *traced)
{
	array_for_each (const struct setting, setting, hookup->settings)
		TRY(setting__apply(setting));
	if (!hookup->hooks->len)
		return NULL;
	TRY(gate__new(traced, &hookup->gate));
	TRY(gate__learn_tasks(hookup->gate));
	hookup->context.gate = hookup->gate;
	if (hookup->needs_calls)
		TRY(prologue__create_calls(&hookup->context.calls));
	array_for_each (const struct hook, hook, hookup->hooks)
		if (hook->tracepoints->len)
			TRY(user_object__blame(hookup->object, hook->program,
					       hook__attach_tracepoints(hook)));
	return NULL;
}

struct error *hookup__start(struct hookup *hookup)
{
	if (hookup->gate)
		gate__set_open(hookup->gate, true);
	return user_object__attach(hookup->object);
}

void hookup__stop(struct hookup *hookup)
{
	if (hookup->gate)
		gate__set_open(hookup->gate, false);
	user_object__detach(hookup->object);
}
