#include "cmd/json.h"

#include <inttypes.h>

struct json_object *json_line__new(const char *type)
{
	struct json_object *line = json_object_new_object();

	json__add_text(line, "type", type);
	return line;
}

void json_line__finish(struct json_object *line, GString *out)
{
	const char *text = json_object_to_json_string_ext(
		line, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	/* json-c lets DEL and the C1 controls through, and terminals obey some of those. */
	for (; *text; text++) {
		if (*text == '\x7f')
			g_string_append(out, "\\u007f");
		else if (*text == '\xc2' && (unsigned char)text[1] < 0xa0)
			g_string_append_printf(out, "\\u%04x", (unsigned char)*++text);
		else
			g_string_append_c(out, *text);
	}
	g_string_append_c(out, '\n');
	json_object_put(line);
}

struct json_object *json__text(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_object_new_string(valid);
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

void json__add_address(struct json_object *object, const char *key, uint64_t address)
{
	g_autofree char *text = g_strdup_printf("0x%" PRIx64, address);

	json__add_text(object, key, text);
}
