/* Typed loops over GLib's arrays. The array must not grow inside the loop. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments form declarations */
#define array__new(type) g_array_new(FALSE, TRUE, sizeof(type))

/* @item points to each @type in a GArray in turn. */
#define array_for_each(type, item, array)                          \
	for (type *item = (type *)(void *)(array)->data,           \
		  *item##_end = item ? item + (array)->len : NULL; \
	     item != item##_end; item++)

/* @item is each `@type *` in a GPtrArray in turn. */
#define ptr_array_for_each(type, item, array)                                         \
	for (type * item, **item##_at = (type **)(void *)(array)->pdata,              \
			  **item##_end = item##_at ? item##_at + (array)->len : NULL; \
	     item##_at != item##_end && (item = *item##_at, 1); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The result of a sort's comparison function, for two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
