#include "cmd/json.h"

#include "util/report/format.h"

struct json_object *json_line__new(const char *type)
{
	struct json_object *line = json_object_new_object();

	json__add_text(line, "type", type);
	return line;
}

void json_line__finish(struct json_object *line, GString *out)
{
	g_string_append_printf(out, "%s\n",
			       json_object_to_json_string_ext(line, JSON_C_TO_STRING_PLAIN));
	json_object_put(line);
}

/* json-c would pass on bytes that are not UTF-8, and controls that a terminal obeys. */
struct json_object *json__text(const char *text)
{
	struct json_object *string = json_object_new_string(text);
	GString *quoted = g_string_new(NULL);

	format__json(quoted, text);
	json_object_set_serializer(string, json_object_userdata_to_json_string,
				   g_string_free(quoted, false), json_object_free_userdata);
	return string;
}

void json__add_text(struct json_object *object, const char *key, const char *text)
{
	if (text)
		json_object_object_add(object, key, json__text(text));
}

void json__add_number(struct json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

void json__add_bool(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}
