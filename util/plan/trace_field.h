/* Where the raw data of a trace event holds one of its fields. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum field_storage {
	STORAGE_NUMBER,
	STORAGE_INLINE, /* bytes in the field itself */
	STORAGE_DATA_LOC, /* the field holds a length << 16, plus an offset into the raw data */
	STORAGE_REL_LOC, /* the same, with the offset counted from the field's end */
};

struct trace_field {
	enum field_storage storage;
	uint16_t offset, size;
	bool is_big_endian;
	bool is_string_pointer; /* it is printed with %s */
	const char *declared; /* its C type */
};
