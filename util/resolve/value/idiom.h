/* The types of Go, Rust and C++ that stand for something else: text, elements, a pointee. */
#pragma once

#include "util/resolve/value/expression.h"

enum idiom_kind {
	IDIOM_NONE,
	IDIOM_TEXT,
	IDIOM_SEQUENCE,
	IDIOM_POINTER, /* a smart pointer */
	IDIOM_OPTIONAL, /* C++'s; Rust's is an enum like any other */
	IDIOM_INTERFACE, /* Go's */
};

struct idiom {
	enum idiom_kind kind;
	/* The first element, the pointee or the optional's value; an interface's data. */
	struct typed_object content;
	/* How many elements there are; whether an optional has its value; an interface's table. */
	const struct fetch *count;
	uint64_t flag_offset; /* where an optional says that, in bits from its start */
};

/* Its kind is IDIOM_NONE for any other type, and for a layout that is not known. */
struct idiom idiom__of(struct resolver *resolver, const struct typed_object *object);

/* The size of a class that clang only declares, if the library's ABI fixes its layout. Else 0. */
uint64_t idiom__declared_size(const struct ctype *type);

/* Each moves @object as v[@index], v.len and *p do, or returns false if it is no such type. */
bool idiom__index(struct resolver *resolver, struct typed_object *object,
		  const struct fetch *index);
bool idiom__length(struct resolver *resolver, struct typed_object *object);
bool idiom__dereference(struct resolver *resolver, struct typed_object *object);

/* Whether the Rust enum @object, whose type in the plan is @type, holds @variant. */
const struct fetch *idiom__test_variant(struct arena *arena, const struct typed_object *object,
					const struct type *type, const struct member *variant);
/* Makes a read of that enum a fault, unless it holds the variant @name. */
void idiom__require_variant(struct resolver *resolver, struct typed_object *object,
			    const char *name);
