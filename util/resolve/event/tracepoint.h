/* The arguments of a tracepoint, whose fields are its variables. */
#pragma once

#include "util/plan/trace_field.h"
#include "util/resolve/value/expression.h"

struct tracepoint {
	struct event *event; /* with an argument for each field */
	const struct trace_field *fields;
	const char *name; /* GROUP:EVENT */
	uint32_t id;
	bool is_untyped; /* no expression needs the C types of its fields, which are slow to find */
};

/*
 * Gives the event of each of @tracepoints, which @spec matches, the arguments of @spec in place of
 * its own, and a site that fetches them.
 */
must_check struct error *resolve__tracepoints(struct targets *targets, const struct spec *spec,
					      const struct resolve_options *options,
					      const GArray *tracepoints, struct plan *plan);

/* Finds what @name means at the tracepoint of @eval. */
must_check struct error *tracepoint__find_name(const struct eval_context *eval, const char *name,
					       struct typed_object *ret);
