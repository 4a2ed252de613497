/* Typed loops over GLib's arrays. The array must not grow inside the loop. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments form declarations */
#define array__new(type) g_array_new(FALSE, TRUE, sizeof(type))

/* Appends a struct, from its initialisers. */
#define array__push(array, tag, ...) g_array_append_vals(array, &(struct tag){ __VA_ARGS__ }, 1)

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

/* By bisection, the first @index below @count for which @is_before fails, or @count. */
#define BISECT(index, count, is_before)                                                      \
	({                                                                                   \
		size_t low_ = 0;                                                             \
		for (size_t high_ = count, index; index = (low_ + high_) / 2, low_ < high_;) \
			if (is_before)                                                       \
				low_ = index + 1;                                            \
			else                                                                 \
				high_ = index;                                               \
		low_;                                                                        \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

/* The result of a sort's comparison function, for two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_u32(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}
