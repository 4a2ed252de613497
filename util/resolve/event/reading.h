/* A reading is one argument at one site: its name, its type, and how to get it. */
#pragma once

#include "util/resolve/value/expression.h"

/* The most bytes of a struct or an array that a live probe copies. */
enum {
	READING_SIZE_LIMIT = 1024
};

struct reading {
	const char *name;
	const struct type *type; /* NULL if the site does not know the name */
	const struct fetch *fetch;
	const struct arg_spec *arg; /* NULL for one that nobody asked for by name */
	const struct error *problem; /* why the site does not know the name; in the arena */
	bool after_call; /* in a paired event, the return reads it */
	bool is_operand; /* of a marker */

	/* For a kept event: */
	const char *cast; /* the tracefs type */
	bool is_verbatim; /* the kernel gets the text as it was typed */
	const char *word;
};

/* Fills in @reading's type and fetch from @object, as @cast (which may be NULL) shows it. */
must_check struct error *reading__of_object(struct resolver *resolver, const struct object *object,
					    const struct cast *cast, struct reading *reading);
/* The same, for tracefs's own syntax. @role says what $retval is. */
must_check struct error *reading__of_raw(const struct moment *moment, enum site_role role,
					 const struct arg_spec *arg, struct reading *reading);
/* The same, for one of moment__results(). */
must_check struct error *reading__of_result(struct resolver *resolver, const struct object *result,
					    const struct cast *cast, struct reading *reading);
/* Returns what $retval, $retval2 and so on are, as struct object, for the caller to release. */
GArray *moment__results(const struct moment *moment, enum site_role role);

/* Gives a reading of a kept event its word, or makes it unavailable if tracefs cannot say it. */
void reading__spell(struct resolver *resolver, uint64_t site_place, struct reading *reading);

static inline bool reading__is_available(const struct reading *reading)
{
	return reading->fetch->op != FETCH_UNAVAILABLE;
}

/* Appends the readings of @spec's arguments at @moment, for a site with @role. */
must_check struct error *readings__collect(const struct moment *moment, const struct spec *spec,
					   enum site_role role, GArray *readings);

/* Appends a struct object for each operand of an SDT marker. */
void marker__list_objects(const struct moment *moment, GArray *objects);
