#include "util/attach/binding.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "util/attach/map_setting.h"
#include "util/attach/wrapper.h"
#include "util/base/array.h"
#include "util/bpf/load.h"
#include "util/bpf/trampoline.h"

/* perf fills a map of this name unasked, for its own headers' puts(). */
#define STDOUT_MAP "__bpf_stdout__"

/* A program that probe attaches. */
struct hook {
	struct wrapper wrapper;
	struct binding *binding;
	const struct object_program *program;
	GPtrArray *tracepoints; /* of struct existing */
};

struct binding {
	struct user_object *object;
	struct existing_set *events;
	GArray *hooks, *settings;
	GArray *fds; /* a program array is emptied once no descriptor holds it */
	struct task_filter *task_filter;
	struct trampoline_context context;
	bool needs_calls;
};

static struct error *hook__make_next_table(const struct hook *hook, int next, int *ret)
{
	TRY(kernel_map__create(BPF_MAP_TYPE_PROG_ARRAY, sizeof(uint32_t), sizeof(next), 1, ret));
	g_array_append_val(hook->binding->fds, *ret);
	if (bpf_map_update_elem(*ret, &(uint32_t){ 0 }, &next, BPF_ANY))
		return error__system(errno, "Cannot chain two BPF programs");
	return NULL;
}

static struct error *hook__wrap(struct wrapper *wrapper, const struct probe_list *sites,
				int attach_type, int *program)
{
	const struct hook *hook = (const struct hook *)wrapper;
	autofree(code) trampoline = code__new();
	int next_table = -1;

	if (*program >= 0)
		TRY(hook__make_next_table(hook, *program, &next_table));
	TRY(trampoline__emit(&hook->binding->context, sites, trampoline));
	TRY(user_program__load(&hook->program->user_program, trampoline, attach_type, next_table,
			       program));
	g_array_append_val(hook->binding->fds, *program);
	return NULL;
}

static void hook__clear(void *hook)
{
	g_ptr_array_unref(((struct hook *)hook)->tracepoints);
}

struct binding *binding__new(struct user_object *object, struct existing_set *events)
{
	struct binding *binding = g_new(struct binding, 1);

	*binding = (struct binding){ .object = object,
				     .events = events,
				     .hooks = array__new(struct hook),
				     .settings = array__new(struct setting),
				     .fds = fd_list__new(),
				     .context = { .dispatch = dispatch__new(), .calls = -1 } };
	binding->context.fds = binding->fds;
	g_array_set_clear_func(binding->hooks, hook__clear);
	array_for_each (const struct object_program, program, object->programs)
		if (section__has_user_program(&program->section))
			g_array_append_vals(
				binding->hooks,
				&(struct hook){
					{ hook__wrap }, binding, program, g_ptr_array_new() },
				1);
	return binding;
}

void binding__free(struct binding *binding)
{
	if (!binding)
		return;
	g_array_unref(binding->hooks);
	g_array_unref(binding->settings);
	g_array_unref(binding->fds);
	task_filter__free(binding->task_filter);
	dispatch__free(binding->context.dispatch);
	fd__close(&binding->context.calls);
	g_free(binding);
}

static bool binding__sets(const struct binding *binding, const struct bpf_map *map)
{
	array_for_each (const struct setting, setting, binding->settings)
		if (setting->map == map)
			return true;
	return false;
}

static struct error *binding__set(struct binding *binding, const char *text)
{
	return settings__parse(binding->object->arena, text, binding->object->bpf, binding->events,
			       binding->settings);
}

struct error *binding__configure(struct binding *binding, const GPtrArray *settings)
{
	struct bpf_map *map;

	ptr_array_for_each (const char, text, settings)
		TRY(binding__set(binding, text));
	bpf_object__for_each_map (map, binding->object->bpf) {
		const char *name = bpf_map__name(map);

		if (bpf_map__type(map) != BPF_MAP_TYPE_PERF_EVENT_ARRAY ||
		    binding__sets(binding, map))
			continue;
		if (!strcmp(name, STDOUT_MAP))
			TRY(existing_set__add(binding->events, STDOUT_MAP "=bpf-output")
				    ?: binding__set(binding,
						    "maps." STDOUT_MAP ".event=" STDOUT_MAP));
		else
			log__note(binding->object->log,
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
	const struct program_section *section = &hook->program->section;
	const size_t first = plan->events->len;

	if (section->kind == SECTION_TRACEPOINT)
		return existing_set__match(hook->binding->events, section->text, hook->tracepoints);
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
		hook->binding->needs_calls |= event__is_handled_at_return(event);
	}
	if (section->spec.arg_count > USER_PROGRAM_ARGUMENT_LIMIT)
		log__note(options.log, "The program %s gets only the first %d of its arguments.",
			  hook->program->user_program.name, USER_PROGRAM_ARGUMENT_LIMIT);
	return NULL;
}

struct error *binding__resolve(struct binding *binding, struct targets *targets,
			       const struct resolve_options *options, struct plan *plan)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	array_for_each (struct hook, hook, binding->hooks)
		TRY(user_object__blame(binding->object, hook->program,
				       hook__resolve(hook, targets, *options, plan, names)));
	return NULL;
}

static struct error *hook__attach_tracepoints(const struct hook *hook)
{
	autofree(code) trampoline = code__new();
	autoclose int program = -1;

	trampoline__emit_task_filter(hook->binding->task_filter, trampoline);
	TRY(user_program__load(&hook->program->user_program, trampoline, 0, -1, &program));
	ptr_array_for_each (const struct existing, tracepoint, hook->tracepoints) {
		struct error *err = existing__set_program(tracepoint, program);

		if (err)
			return error__hint(
				error__prefix(err, "%s: ", existing__name(tracepoint)),
				"That must be a tracepoint, and the program must read only its fields.");
	}
	return NULL;
}

struct error *binding__prepare(struct binding *binding, const struct traced_tasks *traced)
{
	array_for_each (const struct setting, setting, binding->settings)
		TRY(setting__apply(setting));
	if (!binding->hooks->len)
		return NULL;
	TRY(task_filter__new(traced, &binding->task_filter));
	TRY(task_filter__learn_tasks(binding->task_filter));
	binding->context.task_filter = binding->task_filter;
	if (binding->needs_calls)
		TRY(trampoline__create_calls(&binding->context.calls));
	array_for_each (const struct hook, hook, binding->hooks)
		if (hook->tracepoints->len)
			TRY(user_object__blame(binding->object, hook->program,
					       hook__attach_tracepoints(hook)));
	return NULL;
}

struct error *binding__start(struct binding *binding)
{
	if (binding->task_filter)
		task_filter__set_open(binding->task_filter, true);
	return user_object__attach(binding->object);
}

void binding__stop(struct binding *binding)
{
	if (binding->task_filter)
		task_filter__set_open(binding->task_filter, false);
	user_object__detach(binding->object);
}
