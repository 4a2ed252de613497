/* Values as their language has them, and the parts that they take from elsewhere in memory. */
#pragma once

#include "util/resolve/event/resolved_arg.h"

/* Reads @object if it is a string, a slice or the like. @as_text also takes bytes for text. */
bool resolved_arg__of_idiom(struct resolver *resolver, const struct typed_object *object,
			    bool as_text, struct resolved_arg *resolved);

/* Returns @type, or a copy in which the strings and the like that @object holds are parts. */
const struct type *resolved_arg__add_parts(struct resolver *resolver,
					   const struct typed_object *object,
					   const struct type *type, struct resolved_arg *resolved);

/* Appends the parts of all @resolved_args, and the parts of those, as arguments of their own. */
void resolved_args__append_parts(const struct eval_context *eval, GArray *resolved_args);
