/* Members of json-c objects. Reading one that is missing or of another type gives a zero. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* The setters leave out what is zero. */
static inline void json__set_text(json_object *object, const char *key, const char *text)
{
	if (text)
		json_object_object_add(object, key, json_object_new_string(text));
}

static inline void json__set_number(json_object *object, const char *key, int64_t number)
{
	if (number)
		json_object_object_add(object, key, json_object_new_int64(number));
}

static inline void json__set_flag(json_object *object, const char *key, bool flag)
{
	if (flag)
		json_object_object_add(object, key, json_object_new_boolean(true));
}

/* Returns a new object at the end of the list @key. */
static inline json_object *json__add_item(json_object *object, const char *key)
{
	json_object *list = json_object_object_get(object, key), *item = json_object_new_object();

	if (!list)
		json_object_object_add(object, key, list = json_object_new_array());
	json_object_array_add(list, item);
	return item;
}

static inline const char *json__get_text(const json_object *object, const char *key)
{
	json_object *member = json_object_object_get(object, key);

	return json_object_is_type(member, json_type_string) ? json_object_get_string(member)
							     : NULL;
}

static inline int64_t json__get_number(const json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

static inline size_t json__get_count(const json_object *object, const char *key)
{
	const json_object *list = json_object_object_get(object, key);

	return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

static inline const json_object *json__get_item(const json_object *object, const char *key,
						size_t index)
{
	return json_object_array_get_idx(json_object_object_get(object, key), index);
}
