/*
 * One JSON object lists the types and then the events. Types are numbered from 1 and refer only to
 * earlier ones, so that a damaged file cannot make a cycle.
 */
#include "util/perfdata/description.h"

#include <string.h>

#include "util/base/array.h"
#include "util/perfdata/json_fields.h"

enum {
	ARGUMENT_LIMIT = 4096,
	TYPE_DEPTH_LIMIT = 64,
	TYPE_WEIGHT_LIMIT = 1 << 20,
};

static const char *const type_kinds[] = {
	[TYPE_INTEGER] = "integer", [TYPE_CHAR] = "char",	[TYPE_BOOL] = "bool",
	[TYPE_ENUM] = "enum",	    [TYPE_POINTER] = "pointer", [TYPE_SYMBOL] = "symbol",
	[TYPE_FLOAT] = "float",	    [TYPE_STRING] = "string",	[TYPE_ARRAY] = "array",
	[TYPE_STRUCT] = "struct",   [TYPE_PART] = "part",	NULL,
};

static const char *const notations[] = {
	[NOTATION_NONE] = "none",	  [NOTATION_FLAGS] = "flags",
	[NOTATION_DEVICE] = "device",	  [NOTATION_IP] = "ip",
	[NOTATION_SOCKADDR] = "sockaddr", [NOTATION_MAC] = "mac",
	[NOTATION_UUID] = "uuid",	  NULL,
};

static const char *const member_roles[] = {
	[MEMBER_PLAIN] = "plain",
	[MEMBER_TAG] = "tag",
	[MEMBER_VARIANT] = "variant",
	[MEMBER_DEFAULT_VARIANT] = "default",
	NULL,
};

static const char *const target_kinds[] = {
	[TARGET_KERNEL] = "kernel",
	[TARGET_MODULE] = "module",
	[TARGET_BINARY] = "binary",
	NULL,
};

struct type_writer {
	json_object *types;
	GHashTable *number_of_type, *number_of_text;
};

static size_t type_writer__add(struct type_writer *writer, const struct type *type);

static void write_parts(struct type_writer *writer, const struct type *type, json_object *object)
{
	for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++) {
		json_object *item = json__add_item(object, "enumerators");

		json__set_text(item, "name", type->enumerators[i].name);
		json__set_number(item, "value", type->enumerators[i].value);
	}
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		json_object *item = json__add_item(object, "members");

		json__set_text(item, "name", type->members[i].name);
		json__set_number(item, "type", type_writer__add(writer, type->members[i].type));
		json__set_number(item, "bit_offset", type->members[i].bit_offset);
		json__set_number(item, "bit_size", type->members[i].bit_size);
		if (type->members[i].role)
			json__set_text(item, "role", member_roles[type->members[i].role]);
		json__set_number(item, "tag", (int64_t)type->members[i].tag);
	}
	if (type->kind == TYPE_ARRAY || type->kind == TYPE_PART) {
		json__set_number(object, "element", type_writer__add(writer, type->element));
		json__set_number(object, "count", type->count);
	}
}

/* Returns the number of @type. Equal types are written once. */
static size_t type_writer__add(struct type_writer *writer, const struct type *type)
{
	void *number = g_hash_table_lookup(writer->number_of_type, type);
	g_autoptr(json_object) object = NULL;
	const char *text;

	if (number)
		return GPOINTER_TO_SIZE(number);
	object = json_object_new_object();
	json__set_text(object, "kind", type_kinds[type->kind]);
	json__set_number(object, "size", type->size);
	json__set_flag(object, "signed", type->is_signed);
	json__set_flag(object, "hex", type->is_hex);
	json__set_flag(object, "errno", type->may_be_errno);
	if (type->untyped)
		json__set_number(object, "untyped", type->untyped);
	json__set_flag(object, "open", type->is_open);
	json__set_flag(object, "exact", type->is_exact);
	json__set_flag(object, "octal", type->is_octal);
	json__set_flag(object, "big_endian", type->is_big_endian);
	json__set_flag(object, "counted", type->is_counted);
	json__set_text(object, "notation", type->notation ? notations[type->notation] : NULL);
	json__set_text(object, "separator", type->separator);
	json__set_flag(object, "interface", type->is_interface);
	json__set_flag(object, "nil", type->has_nil);
	json__set_flag(object, "parts", type->has_parts);
	if (type->part_stride)
		json__set_number(object, "part_stride", type->part_stride);
	write_parts(writer, type, object);
	text = json_object_to_json_string(object);
	number = g_hash_table_lookup(writer->number_of_text, text);
	if (!number) {
		json_object_array_add(writer->types, json_object_get(object));
		number = GSIZE_TO_POINTER(json_object_array_length(writer->types));
		g_hash_table_insert(writer->number_of_text, g_strdup(text), number);
	}
	g_hash_table_insert(writer->number_of_type, (void *)type, number);
	return GPOINTER_TO_SIZE(number);
}

static void write_event(json_object *root, struct type_writer *types, const struct event *event,
			const struct event_coverage *coverage)
{
	json_object *object = json__add_item(root, "events");

	json__set_text(object, "group", event->group);
	json__set_text(object, "name", event->name);
	json__set_text(object, "function", event->function);
	json__set_text(object, "point", event->shown_point);
	json__set_text(object, "file", event->file);
	json__set_number(object, "line", event->line);
	json__set_text(object, "inexact", coverage->inexact_reason);
	json__set_text(object, "target_kind", target_kinds[event->target->kind]);
	json__set_text(object, "target", event->target->name);
	json__set_number(object, "machine",
			 event->target->arch ? event->target->arch->elf_machine : 0);
	json__set_flag(object, "return", event->is_return);
	json__set_flag(object, "paired", event->is_paired);
	json__set_flag(object, "span", event->is_span);
	json__set_flag(object, "half", event->is_internal);
	json__set_flag(object, "glob", event->from_glob);
	json__set_flag(object, "left_out", coverage->is_left_out);
	for (size_t i = 0; i < event__shown_count(event); i++) {
		json_object *item = json__add_item(object, "arguments");

		json__set_text(item, "name", event->arguments[i].name);
		json__set_number(item, "type", type_writer__add(types, event->arguments[i].type));
		if (event->arguments[i].expression && !event->arguments[i].problem)
			json__set_text(item, "expression", event->arguments[i].expression);
		json__set_flag(item, "implied", i >= event__printed_count(event));
		json__set_flag(item, "at_entry", event->arguments[i].at_entry);
	}
}

static void write_span(json_object *root, const struct span *span)
{
	json_object *object = json__add_item(root, "spans");

	json__set_number(object, "event", span->event->index);
	json__set_number(object, "start", span->start->index);
	json__set_number(object, "end", span->end->index);
	for (size_t i = 0; span->start_keys[i]; i++) {
		json_object *item = json__add_item(object, "keys");

		json__set_text(item, "start", span->start_keys[i]);
		json__set_text(item, "end", span->end_keys[i]);
	}
	for (size_t i = 0; i < span->event->argument_count; i++)
		json__set_number(json__add_item(object, "arguments"), "source", span->sources[i]);
}

char *description__write(const struct plan *plan, const struct event_coverage *coverage)
{
	g_autoptr(json_object) root = json_object_new_object();
	g_autoptr(GHashTable) by_type = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_text =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct type_writer types = { json_object_new_array(), by_type, by_text };

	json__set_number(root, "version", RECORDING_VERSION);
	json_object_object_add(root, "types", types.types);
	ptr_array_for_each (const struct event, event, plan->events)
		write_event(root, &types, event, &coverage[event->index]);
	array_for_each (const struct span, span, plan->spans)
		write_span(root, span);
	json__set_number(root, "realtime_offset_ns", plan->realtime_offset_ns);
	return g_strdup(json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* How deep a type nests, and how many steps printing one of its values takes. */
struct read_type {
	struct type type;
	uint64_t depth, weight;
};

/* What makes no sense sets @is_bad, and is read as something harmless. */
struct json_reader {
	struct arena *arena;
	struct read_type *types;
	size_t type_count;
	bool is_bad;
};

/* The index of the text at @key in @choices, which end with NULL. */
static int json_reader__choice(struct json_reader *reader, const json_object *object,
			       const char *key, const char *const *choices)
{
	const char *text = json__get_text(object, key);

	for (int i = 0; text && choices[i]; i++)
		if (!strcmp(text, choices[i]))
			return i;
	reader->is_bad = true;
	return 0;
}

static const char *json_reader__name(struct json_reader *reader, const json_object *object,
				     const char *key)
{
	reader->is_bad |= !json__get_text(object, key);
	return arena__strdup(reader->arena, json__get_text(object, key) ?: "");
}

static const struct read_type *read_reference(struct json_reader *reader, uint64_t number)
{
	static const struct read_type none = { .type.size = 1 };

	reader->is_bad |= number - 1 >= reader->type_count;
	return reader->is_bad ? &none : &reader->types[number - 1];
}

static const struct type *read_part(struct json_reader *reader, struct read_type *whole,
				    uint64_t number, uint64_t times)
{
	const struct read_type *part = read_reference(reader, number);

	whole->depth = MAX(whole->depth, part->depth + 1);
	/* However long an array is, printing stops where the record does. */
	whole->weight += MIN(times, UINT16_MAX / MAX(part->type.size, 1) + 1) * (part->weight + 1);
	reader->is_bad |= whole->depth > TYPE_DEPTH_LIMIT || whole->weight > TYPE_WEIGHT_LIMIT;
	return &part->type;
}

static void read_enumerators(struct json_reader *reader, const json_object *object,
			     struct type *type)
{
	const size_t count = json__get_count(object, "enumerators");
	struct enumerator *enumerators = arena__make(reader->arena, struct enumerator, count);

	for (size_t i = 0; i < count; i++) {
		const json_object *item = json__get_item(object, "enumerators", i);

		enumerators[i].name = json_reader__name(reader, item, "name");
		enumerators[i].value = json__get_number(item, "value");
	}
	type->enumerators = enumerators;
	type->count = count;
}

static void read_members(struct json_reader *reader, const json_object *object,
			 struct read_type *whole)
{
	const size_t count = json__get_count(object, "members");
	struct member *members = arena__make(reader->arena, struct member, count);

	for (size_t i = 0; i < count; i++) {
		const json_object *item = json__get_item(object, "members", i);

		members[i].name = arena__strdup(reader->arena, json__get_text(item, "name"));
		members[i].type = read_part(reader, whole, json__get_number(item, "type"), 1);
		members[i].bit_offset = json__get_number(item, "bit_offset");
		members[i].bit_size = json__get_number(item, "bit_size");
		if (json__get_text(item, "role"))
			members[i].role = json_reader__choice(reader, item, "role", member_roles);
		members[i].tag = json__get_number(item, "tag");
		reader->is_bad |= members[i].bit_size > 64 || members[i].bit_offset > UINT32_MAX;
	}
	whole->type.members = members;
	whole->type.count = count;
}

static void read_type(struct json_reader *reader, const json_object *object)
{
	struct read_type *whole = &reader->types[reader->type_count];
	struct type *type = &whole->type;

	type->kind = json_reader__choice(reader, object, "kind", type_kinds);
	type->size = json__get_number(object, "size");
	type->is_signed = json__get_number(object, "signed");
	type->is_hex = json__get_number(object, "hex");
	type->is_open = json__get_number(object, "open");
	type->is_exact = json__get_number(object, "exact");
	type->is_octal = json__get_number(object, "octal");
	type->is_big_endian = json__get_number(object, "big_endian");
	type->is_counted = json__get_number(object, "counted");
	type->has_nil = json__get_number(object, "nil");
	type->is_interface = json__get_number(object, "interface");
	type->has_parts = json__get_number(object, "parts");
	type->part_stride = json__get_number(object, "part_stride");
	type->may_be_errno = json__get_number(object, "errno");
	type->untyped = MIN(json__get_number(object, "untyped"), UNTYPED_WIDE_RESULT);
	if (json__get_text(object, "notation"))
		type->notation = json_reader__choice(reader, object, "notation", notations);
	type->separator = arena__strdup(reader->arena, json__get_text(object, "separator"));
	reader->is_bad |= type__is_scalar(type) && type->size - 1 >= 8;
	if (type->kind == TYPE_ENUM)
		read_enumerators(reader, object, type);
	if (type->kind == TYPE_STRUCT)
		read_members(reader, object, whole);
	if (type->kind == TYPE_ARRAY) {
		type->count = json__get_number(object, "count");
		type->element = read_part(reader, whole, json__get_number(object, "element"),
					  type->is_open ? UINT64_MAX : type->count);
	}
	if (type->kind == TYPE_PART) {
		type->count = json__get_number(object, "count");
		type->element = read_part(reader, whole, json__get_number(object, "element"), 1);
	}
	reader->type_count++;
}

static const struct plan_target *read_target(struct json_reader *reader, const json_object *object)
{
	struct plan_target *target = arena__make(reader->arena, struct plan_target, 1);

	target->kind = json_reader__choice(reader, object, "target_kind", target_kinds);
	target->name = json_reader__name(reader, object, "target");
	target->arch = arch__for_elf(json__get_number(object, "machine"));
	return target;
}

static void read_event(struct json_reader *reader, const json_object *object, struct plan *plan)
{
	const size_t count = json__get_count(object, "arguments");
	struct argument *arguments = arena__make(reader->arena, struct argument, count);
	struct event *event = plan__add_event(plan, json_reader__name(reader, object, "group"),
					      json_reader__name(reader, object, "name"));

	event->function = arena__strdup(reader->arena, json__get_text(object, "function"));
	event->shown_point = arena__strdup(reader->arena, json__get_text(object, "point"));
	event->file = arena__strdup(reader->arena, json__get_text(object, "file"));
	event->line = json__get_number(object, "line");
	event->inexact_reason = arena__strdup(reader->arena, json__get_text(object, "inexact"));
	event->target = read_target(reader, object);
	event->is_return = json__get_number(object, "return");
	event->is_paired = json__get_number(object, "paired");
	event->is_span = json__get_number(object, "span");
	event->is_internal = json__get_number(object, "half");
	event->from_glob = json__get_number(object, "glob");
	event->was_left_out = json__get_number(object, "left_out");
	event->arguments = arguments;
	event->argument_count = count;
	reader->is_bad |= count > ARGUMENT_LIMIT;
	for (size_t i = 0; i < count; i++) {
		const json_object *item = json__get_item(object, "arguments", i);

		arguments[i].name = json_reader__name(reader, item, "name");
		arguments[i].type = &read_reference(reader, json__get_number(item, "type"))->type;
		arguments[i].expression =
			arena__strdup(reader->arena, json__get_text(item, "expression"));
		event->implied_count += json__get_number(item, "implied") != 0;
		arguments[i].at_entry = json__get_number(item, "at_entry");
	}
}

static const struct event *read_event_index(const json_object *object, const char *key,
					    const struct plan *plan)
{
	const uint64_t index = json__get_number(object, key);

	return index < plan->events->len ? plan->events->pdata[index] : NULL;
}

static const int *read_sources(struct json_reader *reader, const json_object *object,
			       const struct span *span)
{
	int *sources = arena__make(reader->arena, int, span->event->argument_count);

	reader->is_bad |= json__get_count(object, "arguments") != span->event->argument_count;
	for (size_t i = 0; i < span->event->argument_count && !reader->is_bad; i++) {
		const struct argument *argument = &span->event->arguments[i];
		const struct event *side = argument->at_entry ? span->start : span->end;

		sources[i] =
			(int)json__get_number(json__get_item(object, "arguments", i), "source");
		reader->is_bad |=
			sources[i] >= (int)side->argument_count ||
			(sources[i] >= 0 &&
			 (side->arguments[sources[i]].type->kind != argument->type->kind ||
			  side->arguments[sources[i]].type->size != argument->type->size));
	}
	return sources;
}

static void read_span(struct json_reader *reader, const json_object *object, struct plan *plan)
{
	const size_t count = json__get_count(object, "keys");
	const char **keys = arena__make(reader->arena, const char *, 2 * (count + 1));
	struct span span = { read_event_index(object, "event", plan),
			     read_event_index(object, "start", plan),
			     read_event_index(object, "end", plan), keys, keys + count + 1 };

	for (size_t i = 0; i < count; i++) {
		keys[i] = json_reader__name(reader, json__get_item(object, "keys", i), "start");
		keys[count + 1 + i] =
			json_reader__name(reader, json__get_item(object, "keys", i), "end");
	}
	reader->is_bad |= !span.event || !span.start || !span.end;
	if (span.event && span.start && span.end)
		span.sources = read_sources(reader, object, &span);
	g_array_append_val(plan->spans, span);
}

struct error *description__read(const char *text, struct plan *plan)
{
	g_autoptr(json_object) root = json_tokener_parse(text);
	const int64_t version = json__get_number(root, "version");
	struct json_reader reader = { plan->arena, .is_bad = version < 1 };

	if (version > RECORDING_VERSION)
		return error__new(ERROR_UNSUPPORTED,
				  "The recording has format version %" G_GINT64_FORMAT
				  ", and this probe reads up to %d.\n"
				  "Use a newer probe, or `perf script`.",
				  version, RECORDING_VERSION);
	reader.types = arena__make(plan->arena, struct read_type, json__get_count(root, "types"));
	for (size_t i = 0; i < json__get_count(root, "types") && !reader.is_bad; i++)
		read_type(&reader, json__get_item(root, "types", i));
	for (size_t i = 0; i < json__get_count(root, "events") && !reader.is_bad; i++)
		read_event(&reader, json__get_item(root, "events", i), plan);
	for (size_t i = 0; i < json__get_count(root, "spans") && !reader.is_bad; i++)
		read_span(&reader, json__get_item(root, "spans", i), plan);
	plan->realtime_offset_ns = json__get_number(root, "realtime_offset_ns");
	if (reader.is_bad)
		return error__new(ERROR_DAMAGED, "the description of its events makes no sense.");
	plan__qualify_events(plan);
	return NULL;
}
