#include "util/attach/stack.h"

#include "util/base/array.h"
#include "util/perf/event_format.h"

void tally__add(struct tally *tally, size_t count)
{
	struct progress *progress = tally->options->progress;

	tally->done = MIN(tally->done + count, tally->total);
	if (progress)
		progress->show(progress, tally->verb, tally->done, tally->total);
}

void tally__end(const struct tally *tally)
{
	struct progress *progress = tally->options->progress;

	if (progress)
		progress->show(progress, NULL, 0, 0);
}

static struct error *decode(struct sample_decoder *decoder, const void *raw, size_t size,
			    struct hit *hit, struct sink *sink)
{
	const struct stack_event *stack = (const struct stack_event *)decoder;
	uint32_t number = 0;

	if (size >= stack->fixed_size && !stack->home->stacking.one_per_site)
		memcpy(&number, (const char *)raw + stack->number_offset, sizeof(number));
	if (size < stack->fixed_size || number >= stack->layouts->len)
		return sink__lost(sink, 1, "damaged sample");
	memcpy(&hit->ip, (const char *)raw + stack->ip_offset, sizeof(hit->ip));
	fetch_layout__decode(stack->layouts->pdata[number], &stack->slots, raw, size, hit);
	return sink__hit(sink, hit);
}

struct stack_event *stack_event__new(struct stack_home *home, const struct slot_set *slots)
{
	const struct stack_event stack = {
		.decoder = { decode },
		.home = home,
		.kind = slots->in_kernel ? PROBE_KERNEL : PROBE_USER,
		.name = live_group__name_event(home->group),
		.slots = *slots,
		.layouts = g_ptr_array_new(),
	};

	return g_memdup2(&stack, sizeof(stack));
}

static void stack_event__print_name(const struct stack_event *stack, GString *line)
{
	g_string_append_printf(line, ":%s/%s ", stack->home->group->name, stack->name);
}

/*
 * The kernel waits out a grace period for each kprobe that goes, under a lock that all tracing
 * takes. One write for each lets others in between, and lets progress show.
 */
static void stack_event__delete_site(const struct stack_event *stack, const struct probe *probe)
{
	g_autoptr(GString) line = g_string_new("-");

	stack_event__print_name(stack, line);
	site__print_place(probe->site, probe->event->target, line);
	if (!probe->site->place)
		g_string_truncate(line, line->len - strlen("+0"));
	error__free(tracefs__write(stack->home->group->tracefs, PROBE_KERNEL, line->str));
}

void stack_event__free(struct stack_event *stack)
{
	if (!stack)
		return;
	evsel__free(stack->evsel);
	ptr_array_for_each (const struct fetch_layout, layout, stack->layouts) {
		if (stack->kind == PROBE_KERNEL)
			stack_event__delete_site(stack, &layout->probe);
		tally__add(&stack->home->tally, 1);
	}
	live_group__delete(stack->home->group, stack->kind, stack->name);
	g_ptr_array_unref(stack->layouts);
	g_free(stack->name);
	g_free(stack);
}

struct error *stack_event__add(struct stack_event *stack, const struct fetch_layout *layout,
			       unsigned int max_active)
{
	struct tracefs *tracefs = stack->home->group->tracefs;
	const struct probe *probe = &layout->probe;
	g_autoptr(GString) line = g_string_new(probe->site->role == SITE_RETURN ? "r" : "p");
	const char *path = "";

	if (stack->kind == PROBE_USER)
		TRY(tracefs__spell_path(tracefs, probe->event->target->path, &path));
	else if (probe->site->role == SITE_RETURN)
		g_string_append_printf(line, "%u", max_active);
	stack_event__print_name(stack, line);
	g_string_append(line, path);
	site__print_place(probe->site, probe->event->target, line);
	if (!stack->home->stacking.one_per_site && !stack->home->stacking.is_silent)
		g_string_append_printf(line, " site=\\%u:u32", stack->layouts->len);
	fetch_layout__print(layout, &stack->slots, line);
	log__debug(stack->home->tally.options->log, "Writing event: %s", line->str);
	TRY(tracefs__write(tracefs, stack->kind, line->str));
	g_ptr_array_add(stack->layouts, (void *)layout);
	return NULL;
}

/* The slots end the fixed part of a record, without gaps, and the site's number comes before. */
static struct error *stack_event__read_format(struct stack_event *stack)
{
	const struct live_group *group = stack->home->group;
	g_autoptr(GString) text = g_string_new(NULL);
	autofree(plan) scratch = plan__new();
	const struct event_format *format;

	TRY(tracefs__event_format(group->tracefs, group->name, stack->name, text));
	TRY(event_format__parse(scratch, group->name, text->str, text->len, &format));
	stack->id = format->id;
	stack->fixed_size = format->fixed_size;
	stack->ip_offset = format->ip_offset;
	stack->number_offset =
		slot_set__place(&stack->slots, format->fixed_size) - sizeof(uint32_t);
	return NULL;
}

static struct error *stack_event__add_program(const struct stack_event *stack)
{
	const struct stacking *stacking = &stack->home->stacking;
	g_autoptr(GArray) probes = array__new(struct probe);
	int program = -1;

	if (!stacking->program)
		return NULL;
	ptr_array_for_each (const struct fetch_layout, layout, stack->layouts)
		g_array_append_val(probes, layout->probe);
	TRY(stacking->program(stacking->context, (const struct probe *)(void *)probes->data,
			      probes->len, &program));
	return program < 0 ? NULL : evsel__set_program(stack->evsel, program);
}

struct error *stack_event__open(struct stack_event *stack)
{
	struct rings *rings = attachment__options(stack->home->attachment)->rings;
	const bool is_silent = stack->home->stacking.is_silent;
	struct perf_event_attr attr = rings__attr(rings);

	TRY(stack_event__read_format(stack));
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = stack->id;
	TRY(evsel__open(rings, &attr, is_silent ? EVSEL_SILENT : EVSEL_TRACED_TASKS,
			is_silent ? NULL : &stack->decoder, &stack->evsel));
	return stack_event__add_program(stack);
}
