/* Text that came from a user or a target, made fit for where it goes. */
#pragma once

#include <glib.h>
#include <stdarg.h>
#include <stdbool.h>

/* Formats the variable arguments of the calling function, whose last named one is @format. */
#define text__from_varargs(format)                             \
	({                                                     \
		va_list args_;                                 \
		va_start(args_, format);                       \
		char *text_ = g_strdup_vprintf(format, args_); \
		va_end(args_);                                 \
		text_;                                         \
	})

/*
 * Appends @size bytes so that a terminal shows them and obeys none: control characters and invalid
 * UTF-8 become C escapes, except for the characters in @keep (such as "\n\t").
 */
void text__append_safe(GString *out, const char *bytes, size_t size, const char *keep);
/* The same for a whole string, keeping no control character. The caller frees the result. */
char *text__safe(const char *text);

/* Whether @text is a C identifier. */
bool text__is_identifier(const char *text);
