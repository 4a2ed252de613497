#include "util/symbolize/object.h"

#include <stdlib.h>
#include <string.h>

#include "util/base/text.h"
#include "util/symbolize/search.h"
#include "util/symbolize/source.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/symbols.h"

enum {
	/* Only code that a JIT keeps making has this many addresses on stacks. */
	ANONYMOUS_PLACE_LIMIT = 1 << 18,
};

struct objects {
	struct object_search search;
	const struct log *log;
	struct arena *arena;
	GHashTable *all;
};

struct object {
	struct object_id id;
	struct objects *objects;
	bool is_opened;
	struct target *target;
	uint64_t slide;
	GHashTable *places[2]; /* by address, for exact ones and for return addresses */
};

static guint object_id__hash(const void *id)
{
	return g_str_hash(((const struct object_id *)id)->name);
}

static gboolean object_id__equal(const void *left, const void *right)
{
	const struct object_id *a = left, *b = right;

	return a->kind == b->kind && a->inode == b->inode && a->start == b->start &&
	       strcmp(a->name, b->name) == 0 && g_strcmp0(a->build_id, b->build_id) == 0;
}

static void object__exit(void *data)
{
	const struct object *object = data;

	g_hash_table_unref(object->places[false]);
	g_hash_table_unref(object->places[true]);
}

static void place__exit(void *place)
{
	free(((struct place *)place)->rules);
}

struct objects *objects__new(struct targets *targets, bool is_live, const struct log *log)
{
	struct objects *objects = g_new(struct objects, 1);

	*objects = (struct objects){ { targets, is_live, time(NULL) },
				     log,
				     arena__new(),
				     g_hash_table_new_full(object_id__hash, object_id__equal,
							   object__exit, NULL) };
	return objects;
}

void objects__free(struct objects *objects)
{
	g_hash_table_unref(objects->all);
	arena__free(objects->arena);
	g_free(objects);
}

struct object *objects__get(struct objects *objects, const struct object_id *id)
{
	struct object *object = g_hash_table_lookup(objects->all, id);

	if (object)
		return object;
	object = arena__make(objects->arena, struct object, 1);
	object->id = *id;
	object->id.name = arena__strdup(objects->arena, id->name);
	object->id.build_id = arena__strdup(objects->arena, id->build_id);
	object->objects = objects;
	object->places[false] = g_hash_table_new_full(NULL, NULL, NULL, place__exit);
	object->places[true] = g_hash_table_new_full(NULL, NULL, NULL, place__exit);
	g_hash_table_add(objects->all, object);
	return object;
}

static struct target *open_target(struct object *object, pid_t pid)
{
	struct target *target = NULL;
	struct error *err;

	if (object->is_opened || object->id.kind >= OBJECT_SYMBOL)
		return object->target;
	object->is_opened = true;
	err = object_id__open(&object->id, &object->objects->search, pid, &target, &object->slide);
	if (err) {
		g_autofree char *text = g_strdup_printf("No names for %s: %.*s", object->id.name,
							(int)strcspn(err->text, "\n"), err->text);
		g_autofree char *safe = text__safe(text);

		log__note(object->objects->log, "%s", safe);
	}
	object->target = err ? NULL : target;
	error__free(err);
	return object->target;
}

static bool to_target_address(const struct object *object, uint64_t address, uint64_t *ret)
{
	if (object->id.kind == OBJECT_FILE)
		return target__address_of_offset(object->target, address, ret);
	*ret = address + object->slide;
	if (object->id.kind == OBJECT_KERNEL)
		return true;
	return target__from_runtime(object->target, *ret, ret);
}

bool object__symbol(struct object *object, uint64_t address, const char **name, uint64_t *offset)
{
	struct symbol symbol = { .name = object->id.name, .address = object->id.start };

	if (object->id.kind != OBJECT_SYMBOL &&
	    !(open_target(object, 0) && to_target_address(object, address, &address) &&
	      target__symbol_at(object->target, address, &symbol)))
		return false;
	*name = symbol.name;
	*offset = address - symbol.address;
	return true;
}

static struct frame bare_frame(const struct object *object, uint64_t address)
{
	const struct object_id *id = &object->id;
	struct frame frame = { .object = id->name,
			       .address = address,
			       .in_kernel =
				       id->kind != OBJECT_FILE && id->kind != OBJECT_ANONYMOUS };

	if (id->kind == OBJECT_KERNEL)
		frame.object = "[kernel]";
	if (id->kind == OBJECT_SYMBOL) {
		frame.function = id->name;
		frame.object = g_str_has_prefix(id->name, "bpf_") ? "[bpf]" : "[kernel]";
		frame.offset = address - id->start;
	}
	return frame;
}

static bool is_signal_frame(Dwarf_Frame *rules)
{
	bool is_signal = false;

	return rules && dwarf_frame_info(rules, NULL, NULL, &is_signal) >= 0 && is_signal;
}

static struct place *add_place(struct object *object, uint64_t address, bool is_return, pid_t pid)
{
	struct arena *arena = object->objects->arena;
	struct place *place = arena__make(arena, struct place, 1);
	GArray *frames = g_array_new(false, false, sizeof(struct frame));
	struct frame frame = bare_frame(object, address);
	struct symbol symbol;
	uint64_t inside;

	if (open_target(object, pid) && to_target_address(object, address - is_return, &inside)) {
		if (target__symbol_at(object->target, inside, &symbol)) {
			frame.function = arena__adopt(arena, symbol__demangle(symbol.name, false))
						 ?: symbol.name;
			frame.offset = inside + is_return - symbol.address;
			place->is_entry = !frame.offset;
		}
		source__locate(object->target, inside, arena, &frame, frames);
		place->rules = frame.in_kernel ? NULL : target__frame_at(object->target, inside);
	}
	if (is_signal_frame(place->rules))
		frame = (struct frame){ "<signal>", frame.object, .address = address };
	g_array_append_val(frames, frame);
	place->frame_count = frames->len;
	place->frames = arena__adopt(arena, g_array_free(frames, false));
	g_hash_table_insert(object->places[is_return], (void *)address, place);
	return place;
}

const struct place *object__place(struct object *object, uint64_t address, bool is_return,
				  pid_t pid)
{
	GHashTable *places = object->places[is_return];

	if (object->id.kind == OBJECT_ANONYMOUS &&
	    g_hash_table_size(places) >= ANONYMOUS_PLACE_LIMIT)
		address = 0;
	return g_hash_table_lookup(places, (void *)address)
		       ?: add_place(object, address, is_return, pid);
}
