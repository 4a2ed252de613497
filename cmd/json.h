/* The lines that --json prints: one object each, with a "type". */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>

struct json_object *json_line__new(const char *type);
/* Appends @line and a newline to @out, and frees @line. */
void json_line__finish(struct json_object *line, GString *out);

/* A JSON string, written as format__json() does. */
struct json_object *json__text(const char *text);

/* Adds nothing if @text is NULL. */
void json__add_text(struct json_object *object, const char *key, const char *text);
void json__add_number(struct json_object *object, const char *key, uint64_t number);
void json__add_bool(struct json_object *object, const char *key, bool value);
