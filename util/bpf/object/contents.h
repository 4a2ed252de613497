/* What the maps and global variables of a loaded object hold, typed by its BTF. */
#pragma once

#include "util/bpf/object/object.h"
#include "util/hit/hit.h"

struct typed_value {
	struct value value;
	const struct type *type;
};

struct map_entry {
	const char *name; /* of the map, or of the variable */
	const struct typed_value *key; /* NULL for a variable */
	/* Per-CPU integers are added up, and anything else is an array by CPU. */
	struct typed_value value;
};

struct entry_visitor {
	struct error *(*visit)(void *context, const struct map_entry *entry);
	void *context;
};

/* In the order of their keys. Constants are left out, and so are the zeros of a long array. */
must_check struct error *user_object__for_each_entry(const struct user_object *object,
						     const struct entry_visitor *visitor);
