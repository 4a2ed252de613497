/* Follows a C expression such as file->f_path.dentry[1] from a variable to an object. */
#pragma once

#include "util/resolve/value/scope.h"

struct typed_object {
	struct ctype type;
	const struct location *location;
	uint64_t bit_offset; /* into @location */
	unsigned int bit_size; /* 0 unless it is a bitfield */
	bool is_global; /* the expression starts at a global variable */
};

struct typed_object typed_object__of_variable(const struct eval_context *eval,
					      const struct variable *variable);

/* @variables are those of scope__list(). An object that exists but has no location is no error. */
must_check struct error *expression__follow(const struct eval_context *eval,
					    const GArray *variables, const struct arg_spec *arg,
					    struct typed_object *ret);

/* Moves from a pointer to what it points to. */
void typed_object__dereference(struct resolver *resolver, struct typed_object *object, bool user);
