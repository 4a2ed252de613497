/* Numbers and names as text. Every hit passes through here, so there is no printf. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline void format__bytes(GString *out, const char *bytes, size_t size)
{
	if (G_UNLIKELY(out->len + size >= out->allocated_len)) {
		g_string_append_len(out, bytes, (gssize)size);
		return;
	}
	memcpy(out->str + out->len, bytes, size);
	out->len += size;
	out->str[out->len] = '\0';
}

static inline void format__text(GString *out, const char *text)
{
	format__bytes(out, text, strlen(text));
}

/* Appends nothing if @count is not positive. */
void format__spaces(GString *out, ssize_t count);
/* Fills up to @width with @pad on the left. */
void format__padded(GString *out, uint64_t number, unsigned int width, char pad);
void format__unsigned(GString *out, uint64_t number);
void format__signed(GString *out, int64_t number);
void format__int128(GString *out, __int128 number);
void format__hex(GString *out, uint64_t number);

enum {
	DURATION_WIDTH = 7
};

/* Three digits and a unit, such as "12.3 ms", right-aligned in @width. */
void format__duration(GString *out, uint64_t ns, unsigned int width);

/* Nanoseconds since 1970 in local time: 17:40:01.123456, or with @is_full as ISO 8601 has it. */
void format__wall_clock(GString *out, int64_t ns, bool is_full);

/* Text from a target, safe for a terminal: bare, or in C's quotes. */
void format__name(GString *out, const char *name);
void format__quoted(GString *out, const char *bytes, size_t size);
/* A JSON string. A byte that is not UTF-8 becomes the four characters \xNN. */
void format__json_bytes(GString *out, const char *bytes, size_t size);
void format__json(GString *out, const char *text);
/* Appends `,"KEY":NUMBER`. */
#define format__json_number(out, key, number) \
	(format__text(out, ",\"" key "\":"), format__unsigned(out, number))

/* The columns that @size bytes of safe text take on a terminal. */
size_t format__width(const char *text, size_t size);
