#include "util/perf/bpf_output.h"

#include <string.h>

#define GROUP "bpf-output"

struct event *bpf_output__add_event(struct plan *plan, const char *name)
{
	static const struct type byte = { .size = 1, .is_hex = true };
	static const struct type bytes = { .kind = TYPE_ARRAY,
					   .size = UINT16_MAX,
					   .count = UINT16_MAX,
					   .element = &byte,
					   .is_open = true };
	static const struct argument data = { .name = "data", .type = &bytes };
	static const struct plan_target kernel = { .kind = TARGET_KERNEL, .name = "kernel" };
	struct event *event = plan__add_event(plan, GROUP, name);

	event->target = &kernel;
	event->arguments = &data;
	event->argument_count = 1;
	return event;
}

bool event__is_bpf_output(const struct event *event)
{
	return !strcmp(event->group, GROUP) && event->argument_count == 1 &&
	       event->arguments->type->kind == TYPE_ARRAY;
}
