/* Reads little-endian data that may be unaligned or cut off. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* @size is at most 8. */
static inline uint64_t bytes__number(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, size);
	return value;
}

/* A read past the end gives 0 and sets @overran, so one check at the end is enough. */
struct cursor {
	const uint8_t *at, *end;
	bool overran;
};

static inline struct cursor cursor__over(const void *start, size_t size)
{
	const uint8_t *bytes = start;

	return (struct cursor){ .at = bytes, .end = bytes ? bytes + size : NULL };
}

static inline size_t cursor__left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline bool cursor__skip(struct cursor *cursor, uint64_t size)
{
	if (size > cursor__left(cursor)) {
		cursor->at = cursor->end;
		cursor->overran = true;
		return false;
	}
	if (size)
		cursor->at += size;
	return true;
}

/* Steps over @size bytes and returns the first, or NULL if this read or an earlier one overran. */
static inline const void *cursor__take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *first = cursor->at;

	return cursor__skip(cursor, size) && !cursor->overran ? first : NULL;
}

static inline uint64_t cursor__number(struct cursor *cursor, size_t size)
{
	return cursor__skip(cursor, size) ? bytes__number(cursor->at - size, size) : 0;
}

static inline uint64_t cursor__leb128(struct cursor *cursor)
{
	uint64_t value = 0;

	if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, true))
		return *cursor->at++;
	for (unsigned int shift = 0; cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << (shift & 63);
		if (byte < 0x80)
			return value;
	}
	cursor->overran = true;
	return 0;
}

static inline int64_t cursor__signed_leb128(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint64_t value = cursor__leb128(cursor);
	const size_t bits = 7 * (cursor->at - start);

	return (int64_t)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits
								  : value);
}

static inline const char *cursor__string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->at;
	const size_t length = text ? strnlen(text, cursor__left(cursor)) : 0;

	return cursor__skip(cursor, length + 1) && text ? text : "";
}

/* Reads the length that opens a piece of DWARF, steps over the piece, and returns its contents. */
static inline struct cursor cursor__dwarf_piece(struct cursor *cursor, uint8_t *offset_size)
{
	uint64_t length = cursor__number(cursor, 4);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	if (*offset_size == 8)
		length = cursor__number(cursor, 8);
	if (!cursor__skip(cursor, length) || cursor->overran)
		return *cursor;
	return cursor__over(cursor->at - length, length);
}
