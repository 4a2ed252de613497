/* Typed values as text or JSON. */
#pragma once

#include "util/hit/hit.h"

struct symbolizer;

struct value_style {
	bool json;
	struct symbolizer *symbolizer; /* names kernel addresses; may be NULL */
};

/* In JSON, a value that is not VALUE_OK is null. */
void value__print(const struct value *value, const struct type *type,
		  const struct value_style *style, GString *out);

/* The name of the error that @value stands for, such as "ENOENT", or NULL. */
const char *value__error_name(const struct value *value, const struct type *type);

/* What the JSON form leaves unsaid: "fault", "unavailable", "cut", an error's name, or NULL. */
const char *value__note(const struct value *value, const struct type *type);
