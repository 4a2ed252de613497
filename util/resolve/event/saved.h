/* Arguments that a return reads by means of what its call has saved: buf[:$retval], *p@return. */
#pragma once

#include "util/resolve/event/resolved_arg.h"

const struct fetch *fetch__saved(struct arena *arena, const struct fetch *number);

/* Makes the variable or parameter @object what it was at the call. What it points to is not. */
void typed_object__save(struct resolver *resolver, struct typed_object *object);

/*
 * Finishes @resolved, whose variables were saved. Without @return, the call also follows their
 * pointers, as far as the result has no part in that.
 */
must_check struct error *resolved_arg__read_at_return(struct arena *arena,
						      struct resolved_arg *resolved);

/*
 * Leaves to the call what the return's fetches need from it. Returns the SAVED_LIMIT fetches of the
 * call's site, or NULL if there are none.
 */
const struct fetch **resolved_args__split(struct arena *arena, GArray *resolved_args);
