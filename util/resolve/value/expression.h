/* Follows a C expression such as file->f_path.dentry[1] from a variable to an object. */
#pragma once

#include "util/resolve/value/scope.h"

struct object {
	struct ctype type;
	const struct location *location;
	uint64_t bit_offset; /* into @location */
	unsigned int bit_size; /* 0 unless it is a bitfield */
	bool is_global; /* the expression starts at a global variable */
};

struct object object__of_variable(const struct moment *moment, const struct variable *variable);

/* @variables are those of scope__list(). An object that exists but has no location is no error. */
must_check struct error *expression__follow(const struct moment *moment, const GArray *variables,
					    const struct arg_spec *arg, struct object *ret);

/* Moves from a pointer to what it points to. */
void object__dereference(struct resolver *resolver, struct object *object, bool user);
