/* Which variables a source location can see, and which of several namesakes it means. */
#pragma once

#include "util/resolve/value/ctype.h"
#include "util/resolve/value/evaluate.h"

struct variable {
	const char *name;
	bool is_parameter;
	bool is_global;
	bool is_boxed; /* Go moved it to the heap, and describes the pointer as "&name" */
	Dwarf_Die die; /* unless it is from BTF */
	struct ctype function; /* from BTF: whose parameter it is, */
	size_t index; /* and which */
};

/*
 * Appends a struct variable for each parameter and local, in the order of the source. Fails only
 * if neither DWARF nor BTF describes the srcloc.
 */
must_check struct error *scope__list(struct resolver *resolver, const struct srcloc *srcloc,
				     GArray *variables);
/* Appends the globals of the srcloc's unit that are not hidden by one of @variables. */
void scope__list_globals(const struct srcloc *srcloc, GArray *variables);

const struct variable *scope__find(const GArray *variables, const char *name);

/* Finds the type of the function whose entry is at @srcloc. */
bool scope__function_type(struct resolver *resolver, const struct srcloc *srcloc,
			  struct ctype *ret);

struct ctype variable__type(const struct variable *variable);
const struct location *variable__locate(const struct eval_context *eval,
					const struct variable *variable);
