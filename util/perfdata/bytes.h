/* Reads and writes the little-endian fields of a file's sections. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Past the end it gives NULL and zeros, and remembers. */
struct bytes {
	const char *at;
	size_t left;
	bool overran;
};

static inline struct bytes record__body(const struct perf_event_header *record)
{
	return (struct bytes){ (const char *)(record + 1), record->size - sizeof(*record), false };
}

static inline const char *bytes__take(struct bytes *bytes, uint64_t size)
{
	const char *first = bytes->at;

	if (size > bytes->left || bytes->overran) {
		bytes->overran = true;
		return NULL;
	}
	bytes->at += size;
	bytes->left -= size;
	return first;
}

static inline uint64_t bytes__number(struct bytes *bytes, size_t size)
{
	const char *first = bytes__take(bytes, size);
	uint64_t number = 0;

	if (first)
		memcpy(&number, first, size);
	return number;
}

static inline const char *bytes__string(struct bytes *bytes)
{
	return bytes__take(bytes, strnlen(bytes->at, bytes->left) + 1) ?: "";
}

static inline void bytes__put(GString *out, uint64_t number, size_t size)
{
	g_string_append_len(out, (const char *)&number, size);
}

static inline void bytes__put_string(GString *out, const char *text)
{
	g_string_append_len(out, text, strlen(text) + 1);
}

static inline size_t round_to_word(size_t size)
{
	return (size + 7) & ~(size_t)7;
}
