/* One tracefs event with many sites, opened once per CPU. */
#pragma once

#include "util/attach/fetch_layout.h"
#include "util/tracefs/live_group.h"

/* Counts the sites of a slow step. */
struct tally {
	const struct attach_options *options;
	const char *verb;
	size_t done, total;
};

void tally__add(struct tally *tally, size_t count);
void tally__end(const struct tally *tally);

/* What the stacks of one call of stacks__attach() share. */
struct stack_home {
	struct attachment *attachment;
	struct live_group *group;
	struct stacking stacking;
	struct tally tally;
};

struct stack_event {
	struct sample_decoder decoder;
	struct stack_home *home;
	enum probe_kind kind;
	char *name;
	struct slot_set slots;
	GPtrArray *layouts; /* of const struct fetch_layout, by site number */
	uint32_t id;
	struct evsel *evsel;

	/* How its records are decoded: */
	uint32_t fixed_size, ip_offset, number_offset;
};

/* The sites of a stack are all in the kernel or all not, and all SITE_RETURN or all not. */
struct stack_event *stack_event__new(struct stack_home *home, const struct slot_set *slots);
/* Closes and deletes the event. */
void stack_event__free(struct stack_event *stack);
DEFINE_AUTOFREE(stack_event)

/* Writes a site. A return probe in the kernel gets room for @max_active calls in flight. */
must_check struct error *stack_event__add(struct stack_event *stack,
					  const struct fetch_layout *layout,
					  unsigned int max_active);
/* Arms all the sites. */
must_check struct error *stack_event__open(struct stack_event *stack);
