#include "util/hit/value.h"

#include <string.h>

double value__real(uint64_t bits, uint32_t size)
{
	const union {
		uint32_t bits;
		float real;
	} narrow = { (uint32_t)bits };
	const union {
		uint64_t bits;
		double real;
	} wide = { bits };

	return size == sizeof(float) ? narrow.real : wide.real;
}

static size_t bytes_size(const struct value *value)
{
	return value->state == VALUE_OK && value->bytes ? value->size : 0;
}

struct value *values__copy(const struct value *values, size_t count)
{
	size_t size = count * sizeof(*values);
	struct value *copy;
	char *bytes;

	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++)
		size += bytes_size(&values[i]);
	copy = g_malloc(size);
	bytes = (char *)(copy + count);
	for (size_t i = 0; i < count; i++) {
		copy[i] = values[i];
		copy[i].bytes = bytes;
		copy[i].size = bytes_size(&values[i]);
		if (copy[i].size)
			bytes = mempcpy(bytes, values[i].bytes, copy[i].size);
	}
	return copy;
}
