/* The types of a recording, as JSON. They are numbered from 1, and refer only to earlier ones. */
#pragma once

#include "util/perfdata/json_fields.h"
#include "util/plan/type.h"

struct type_writer {
	json_object *types;
	GHashTable *number_of_type, *number_of_text;
};

/* The types go into @root. */
void type_writer__init(struct type_writer *writer, json_object *root);
void type_writer__exit(struct type_writer *writer);
/* Returns the number of @type. Equal types are written once. */
size_t type_writer__add(struct type_writer *writer, const struct type *type);

/* What makes no sense sets @is_bad, and is read as something harmless. */
struct json_reader {
	struct arena *arena;
	struct read_type *types;
	size_t type_count;
	bool is_bad;
};

void json_reader__load_types(struct json_reader *reader, const json_object *root);
const struct type *json_reader__type(struct json_reader *reader, const json_object *object,
				     const char *key);
const char *json_reader__name(struct json_reader *reader, const json_object *object,
			      const char *key);
/* The index of the text at @key in @choices, which end with NULL. */
int json_reader__choice(struct json_reader *reader, const json_object *object, const char *key,
			const char *const *choices);
