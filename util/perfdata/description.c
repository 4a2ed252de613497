#include "util/perfdata/description.h"

#include "util/base/array.h"
#include "util/perfdata/json_types.h"

enum {
	ARGUMENT_LIMIT = 4096,
};

static const char *const target_kinds[] = {
	[TARGET_KERNEL] = "kernel",
	[TARGET_MODULE] = "module",
	[TARGET_BINARY] = "binary",
	NULL,
};

static void write_event(json_object *root, struct type_writer *types, const struct event *event)
{
	json_object *object = json__add_item(root, "events");

	json__set_text(object, "group", event->group);
	json__set_text(object, "name", event->name);
	json__set_text(object, "function", event->function);
	json__set_text(object, "point", event->shown_point);
	json__set_text(object, "inexact", event->inexact_reason);
	json__set_text(object, "target_kind", target_kinds[event->target->kind]);
	json__set_text(object, "target", event->target->name);
	json__set_number(object, "machine",
			 event->target->arch ? event->target->arch->elf_machine : 0);
	json__set_flag(object, "return", event->is_return);
	json__set_flag(object, "paired", event->is_paired);
	json__set_flag(object, "half", event->is_internal);
	json__set_flag(object, "glob", event->from_glob);
	json__set_flag(object, "left_out", event->is_left_out);
	for (size_t i = 0; i < event->argument_count; i++) {
		json_object *item = json__add_item(object, "arguments");

		json__set_text(item, "name", event->arguments[i].name);
		json__set_number(item, "type", type_writer__add(types, event->arguments[i].type));
		json__set_flag(item, "at_entry", event->arguments[i].at_entry);
	}
}

char *description__write(const struct plan *plan)
{
	g_autoptr(json_object) root = json_object_new_object();
	struct type_writer types;

	json__set_number(root, "version", RECORDING_VERSION);
	type_writer__init(&types, root);
	ptr_array_for_each (const struct event, event, plan->events)
		write_event(root, &types, event);
	type_writer__exit(&types);
	return g_strdup(json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE));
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
	event->inexact_reason = arena__strdup(reader->arena, json__get_text(object, "inexact"));
	event->target = read_target(reader, object);
	event->is_return = json__get_number(object, "return");
	event->is_paired = json__get_number(object, "paired");
	event->is_internal = json__get_number(object, "half");
	event->from_glob = json__get_number(object, "glob");
	event->is_left_out = json__get_number(object, "left_out");
	event->arguments = arguments;
	event->argument_count = count;
	reader->is_bad |= count > ARGUMENT_LIMIT;
	for (size_t i = 0; i < count; i++) {
		const json_object *item = json__get_item(object, "arguments", i);

		arguments[i].name = json_reader__name(reader, item, "name");
		arguments[i].type = json_reader__type(reader, item, "type");
		arguments[i].at_entry = json__get_number(item, "at_entry");
	}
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
	json_reader__load_types(&reader, root);
	for (size_t i = 0; i < json__get_count(root, "events") && !reader.is_bad; i++)
		read_event(&reader, json__get_item(root, "events", i), plan);
	if (reader.is_bad)
		return error__new(ERROR_DAMAGED, "the description of its events makes no sense.");
	plan__qualify_events(plan);
	return NULL;
}
