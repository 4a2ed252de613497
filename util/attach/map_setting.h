/* --set: `maps.NAME.value[0,3...5]=N` and `maps.NAME.event=ALIAS`, also spelt `map:NAME.…`. */
#pragma once

#include <bpf/libbpf.h>

#include "util/attach/existing.h"

struct index_range {
	uint32_t first, last;
};

struct setting {
	const char *text;
	struct bpf_map *map;
	const struct index_range *ranges; /* none means all */
	size_t range_count;
	const struct existing *event; /* or NULL, to store @number */
	uint64_t number;
};

/*
 * Appends a struct setting for each of the terms in @text, which commas separate. It checks them
 * against @object, which is not loaded yet, and touches nothing in the kernel.
 */
must_check struct error *settings__parse(struct arena *arena, const char *text,
					 struct bpf_object *object, struct existing_set *events,
					 GArray *settings);

/* Once the object is loaded and the events are open. */
must_check struct error *setting__apply(const struct setting *setting);
