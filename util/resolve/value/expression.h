/* Evaluates a C expression, such as file->f_path.dentry[i], to an object. */
#pragma once

#include "util/resolve/value/scope.h"

struct typed_object {
	struct ctype type;
	const struct location *location;
	uint64_t bit_offset; /* into @location */
	unsigned int bit_size; /* 0 unless it is a bitfield */
	bool is_global; /* a name's object is the same at both ends of a call */
};

struct typed_object typed_object__of_variable(const struct eval_context *eval,
					      const struct variable *variable);

/*
 * Finds what @name means at a site: a variable, `current` or a constant. @variables are those of
 * scope__list(). An object that exists but has no location is no error.
 */
must_check struct error *typed_object__of_name(const struct eval_context *eval,
					       const GArray *variables, const char *name,
					       struct typed_object *ret);

struct expression_scope {
	const struct eval_context *eval;
	bool user; /* pointers lead to the process's memory, although the site is in the kernel */
	/* Gives its object to a name, $argN, $retval or a register. */
	struct error *(*find_leaf)(void *context, const struct expr *leaf,
				   struct typed_object *ret);
	void *context;
};

must_check struct error *expression__evaluate(const struct expression_scope *scope,
					      const struct expr *expr, struct typed_object *ret);

/* Moves from a pointer to what it points to. */
void typed_object__dereference(struct resolver *resolver, struct typed_object *object, bool user);
