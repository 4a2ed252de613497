/* One argument at one site: its name, its type, and how to get it. */
#pragma once

#include "util/resolve/value/expression.h"

/* The most bytes of a struct or an array that a live probe copies. */
enum {
	RESOLVED_ARG_SIZE_LIMIT = 1024
};

struct resolved_arg {
	const char *name;
	const struct type *type; /* NULL if the site does not know the name */
	const struct fetch *fetch;
	const struct arg_spec *arg; /* NULL for one that nobody asked for by name */
	const struct error *problem; /* why the site does not know the name; in the arena */
	bool after_call; /* in a paired event, the return reads it */
	uint8_t saved_count; /* as in struct argument */
	bool is_operand; /* of a marker */

	/* See parts.h: */
	const GArray *parts; /* of struct resolved_arg; or NULL */
	const struct typed_object *interface; /* the Go interface that it is; or NULL */
	uint32_t first_part;
	bool is_part;

	/* For a kept event: */
	const char *cast; /* the tracefs type */
	bool is_verbatim; /* the kernel gets the text as it was typed */
	const char *word;
};

/* Fills in @resolved's type and fetch from @object, as @cast (which may be NULL) shows it. */
must_check struct error *resolved_arg__of_object(struct resolver *resolver,
						 const struct typed_object *object,
						 const struct cast *cast,
						 struct resolved_arg *resolved);
/* The same, for @object[:@count]. */
must_check struct error *resolved_arg__of_slice(struct resolver *resolver,
						const struct typed_object *object,
						const struct fetch *count, const struct cast *cast,
						struct resolved_arg *resolved);
/* The same, for tracefs's own syntax. @role says what $retval is. */
must_check struct error *resolved_arg__of_raw(const struct eval_context *eval, enum site_role role,
					      const struct arg_spec *arg,
					      struct resolved_arg *resolved);
/* What $argN, $retval or a register is within an expression, with its declared type if known. */
must_check struct error *typed_object__of_raw(const struct eval_context *eval, enum site_role role,
					      const struct expr *raw, struct typed_object *ret);
/* The same as resolved_arg__of_object(), for one of eval_context__results(). */
must_check struct error *resolved_arg__of_result(const struct eval_context *eval,
						 const struct typed_object *result,
						 const struct cast *cast,
						 struct resolved_arg *resolved);
/*
 * Returns what $retval, $retval2 and so on are, as struct typed_object, for the caller to release.
 */
GArray *eval_context__results(const struct eval_context *eval, enum site_role role);

/*
 * Gives a resolved argument of a kept event its word, or makes it unavailable if tracefs cannot say
 * it.
 */
void resolved_arg__spell(struct resolver *resolver, const struct site *at,
			 struct resolved_arg *resolved);

static inline bool resolved_arg__is_available(const struct resolved_arg *resolved)
{
	return resolved->fetch->op != FETCH_UNAVAILABLE;
}

/* Appends @spec's arguments as resolved at @eval, for a site with @role. */
must_check struct error *resolved_args__collect(const struct eval_context *eval,
						const struct spec *spec, enum site_role role,
						GArray *resolved_args);

/* Tells @event and its new @argument what asked for that. */
void resolved_arg__note_source(const struct resolved_arg *resolved, struct arena *arena,
			       struct event *event, struct argument *argument);

/* Appends a struct typed_object for each operand of an SDT marker. */
void marker__list_objects(const struct eval_context *eval, GArray *objects);

/* For a register that no debug data gives a type. */
void resolved_arg__mark_untyped(struct resolved_arg *resolved, struct arena *arena,
				enum untyped untyped);
