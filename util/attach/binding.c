#include "util/attach/binding.h"

#include <string.h>

#include "util/attach/map_setting.h"
#include "util/base/array.h"
#include "util/base/file.h"
#include "util/bpf/program.h"

/* perf fills a map of this name unasked, for its own headers' puts(). */
#define STDOUT_MAP "__bpf_stdout__"

/* A program that probe attaches. */
struct bound_program {
	struct binding *binding;
	const struct object_program *program;
	GPtrArray *tracepoints; /* of struct existing */
};

struct binding {
	struct user_object *object;
	struct existing_set *events;
	GArray *programs, *settings;
};

static void bound_program__clear(void *bound)
{
	g_ptr_array_unref(((struct bound_program *)bound)->tracepoints);
}

struct binding *binding__new(struct user_object *object, struct existing_set *events)
{
	struct binding *binding = g_new(struct binding, 1);

	*binding = (struct binding){ object, events, array__new(struct bound_program),
				     array__new(struct setting) };
	g_array_set_clear_func(binding->programs, bound_program__clear);
	array_for_each (const struct object_program, program, object->programs)
		if (section__has_user_program(&program->section))
			g_array_append_vals(
				binding->programs,
				&(struct bound_program){ binding, program, g_ptr_array_new() }, 1);
	return binding;
}

void binding__free(struct binding *binding)
{
	if (!binding)
		return;
	g_array_unref(binding->programs);
	g_array_unref(binding->settings);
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
			TRY(existing_set__add(binding->events,
					      &(struct spec){ .event = STDOUT_MAP,
							      .point.name = "bpf-output" },
					      NULL)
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
static struct error *bound_program__name_event(const struct bound_program *bound,
					       struct event *event, struct arena *arena,
					       GHashTable *names)
{
	const char *wanted = event->name;

	for (int suffix = 1;
	     !g_hash_table_add(names, g_strdup_printf("%s:%s", event->group, event->name));
	     suffix++) {
		if (!bound->program->section.force)
			return error__new(
				ERROR_EXISTS,
				"The event name '%s' is taken. Give another with NAME=, or "
				"put force=yes; before the definition to get a suffix.",
				wanted);
		event->name = arena__printf(arena, "%s_%d", wanted, suffix);
	}
	return NULL;
}

static struct error *bound_program__resolve(struct bound_program *bound, struct targets *targets,
					    struct resolve_options options, struct plan *plan,
					    GHashTable *names)
{
	const struct program_section *section = &bound->program->section;
	const size_t first = plan->events->len;

	if (section->kind == SECTION_TRACEPOINT)
		return existing_set__match(bound->binding->events, section->text,
					   bound->tracepoints);
	options.inlines = section->inlines ?: options.inlines;
	options.needs_own_exits = section->spec.point.is_return;
	options.joins_namesakes = options.keeps_byte_order = true;
	TRY(resolve__plan(targets, &section->spec, 1, &options, plan));
	for (size_t i = first; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];

		if (event->is_internal)
			continue;
		if (event->counts_as)
			event->name = event->counts_as->name;
		else
			TRY(bound_program__name_event(bound, event, plan->arena, names));
		event->user_program = 1 + bound->program -
				      (const struct object_program *)(void *)
					      bound->binding->object->programs->data;
	}
	if (section->spec.arg_count > USER_PROGRAM_ARGUMENT_LIMIT)
		log__note(options.log, "The program %s gets only the first %d of its arguments.",
			  bound->program->user_program.name, USER_PROGRAM_ARGUMENT_LIMIT);
	return NULL;
}

struct error *binding__resolve(struct binding *binding, struct targets *targets,
			       const struct resolve_options *options, struct plan *plan)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	array_for_each (struct bound_program, bound, binding->programs)
		TRY(user_object__blame(
			binding->object, bound->program,
			bound_program__resolve(bound, targets, *options, plan, names)));
	return NULL;
}

/* The programs on tracepoints, which the kernel skips while they run or are preempted. */
struct tracepoint_programs {
	struct batch batch;
	GArray *fds;
};

static struct error *tracepoint_programs__collect(struct batch *batch, bool is_last,
						  struct sink *sink)
{
	const struct tracepoint_programs *own = (const struct tracepoint_programs *)batch;

	return sink__lost(sink, is_last ? programs__count_misses(own->fds) : 0, LOST_KERNEL);
}

static void tracepoint_programs__free(struct batch *batch)
{
	g_array_unref(((struct tracepoint_programs *)batch)->fds);
	g_free(batch);
}

static struct error *bound_program__attach_tracepoints(const struct bound_program *bound,
						       struct attachment *attachment, GArray *fds)
{
	struct task_filter *task_filter;
	int program;

	TRY(attachment__task_filter(attachment, &task_filter));
	TRY(task_filter__learn_tasks(task_filter));
	TRY(program__load_for_tracepoint(&bound->program->user_program, task_filter, &program));
	g_array_append_val(fds, program);
	ptr_array_for_each (const struct existing, tracepoint, bound->tracepoints) {
		struct error *err = existing__set_program(tracepoint, program);

		if (err)
			return error__hint(
				error__prefix(err, "%s: ", existing__name(tracepoint)),
				"That must be a tracepoint, and the program must read only its fields.");
	}
	return NULL;
}

struct error *binding__attach(const struct binding *binding, struct attachment *attachment)
{
	static const struct batch_ops ops = { .collect = tracepoint_programs__collect,
					      .free = tracepoint_programs__free };
	struct tracepoint_programs *programs = g_new(struct tracepoint_programs, 1);

	*programs = (struct tracepoint_programs){ { &ops }, fd_list__new() };
	attachment__add(attachment, &programs->batch);
	array_for_each (const struct setting, setting, binding->settings)
		TRY(setting__apply(setting));
	array_for_each (const struct bound_program, bound, binding->programs)
		if (bound->tracepoints->len)
			TRY(user_object__blame(binding->object, bound->program,
					       bound_program__attach_tracepoints(bound, attachment,
										 programs->fds)));
	return NULL;
}
