/* The calls in the text of a C or C++ file, and the statements that make them. */
#pragma once

#include "util/resolve/point/source.h"

enum call_form {
	CALL_PLAIN,
	CALL_SCOPED, /* A::f() */
	CALL_DOT,
	CALL_ARROW,
	CALL_DECLARATION, /* these three only look like calls */
	CALL_DEFINITION,
	CALL_MACRO,
};

/* Its texts are interned. */
struct written_call {
	const char *name;
	unsigned int first_line, last_line; /* of its statement */
	bool is_certain; /* each run of @first_line makes it once, and no other call of that name */
	enum call_form form;
	const char *object; /* what stands before the ::, . or ->, if that is a lone word */
	const char *outer; /* the outermost function or macro that it is an argument of, or NULL */
};

/* Appends a struct written_call for each call of a name that is a key of @names. */
void source__list_calls(const struct source *source, GHashTable *names, GArray *calls);
