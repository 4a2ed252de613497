/*
 * A fetch reads one run of bytes, but Some("text") or a struct with strings lies in several. Each
 * further run is a part: an argument that nobody sees, which hit/parts.c joins to its owner. Which
 * parts a value has follows from its type alone, so all sites of an event agree on them.
 */
#include "util/resolve/event/parts.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/go.h"
#include "util/resolve/value/idiom.h"
#include "util/resolve/value/operators.h"

enum {
	PART_LIMIT = 32, /* for one argument; what comes after them shows as the plain struct */
	ELEMENT_LIMIT = 16, /* that are shown, of those that have parts */
	STEP_LIMIT = 4096,
	NESTING_LIMIT = 3, /* of parts in parts: a type may hold a vector of itself */
	INTERFACE_COST = 2, /* the parts that any has */
	WORD = 8,
};

struct part_walk {
	struct resolver *resolver;
	GArray *parts; /* of struct resolved_arg */
	int room; /* for how many more, theirs included */
	int depth, steps;
};

static struct part_walk part_walk__new(struct resolver *resolver, int room, int depth)
{
	return (struct part_walk){ resolver, arena__array(resolver->scratch, struct resolved_arg),
				   room, depth };
}

static void part_walk__add(struct part_walk *walk, const struct type *type,
			   const struct fetch *fetch)
{
	g_array_append_vals(walk->parts, &(struct resolved_arg){ .type = type, .fetch = fetch }, 1);
}

/* Returns @type, marked as the owner of what @walk has found. */
static const struct type *part_walk__finish(const struct part_walk *walk, const struct type *type,
					    struct resolved_arg *owner)
{
	struct type marked = *type;

	if (!walk->parts->len)
		return type;
	owner->parts = walk->parts;
	marked.has_parts = true;
	return arena__copy(walk->resolver->arena, &marked, sizeof(marked));
}

static const struct fetch *read_elements(struct resolver *resolver, const struct idiom *idiom)
{
	return fetch__counted(resolver->arena,
			      typed_object__address(resolver->arena, &idiom->content), idiom->count,
			      (uint32_t)MIN(idiom->content.type.size, UINT32_MAX), false);
}

/* Go's interfaces */

/* What Error() returns, for the types of the standard library that need no more than members. */
static const struct {
	const char *type, *text; /* {NAME} is a member, and {} the value itself */
} error_texts[] = {
	{ "*errors.errorString", "{s}" },
	{ "*fmt.wrapError", "{msg}" },
	{ "*fmt.wrapErrors", "{msg}" },
	{ "syscall.Errno", "{}" },
	{ "string", "{}" },
	{ "context.deadlineExceededError", "context deadline exceeded" },
	{ "*internal/poll.DeadlineExceededError", "i/o timeout" },
	{ "*io/fs.PathError", "{Op} {Path}: {Err}" },
	{ "*os.LinkError", "{Op} {Old} {New}: {Err}" },
	{ "*os.SyscallError", "{Syscall}: {Err}" },
	{ "*strconv.NumError", "strconv.{Func}: parsing \"{Num}\": {Err}" },
	{ "*net/url.Error", "{Op} \"{URL}\": {Err}" },
};

/* A member that the types of @condition have. They share it, as most have a string first. */
struct error_member {
	struct typed_object object;
	enum idiom_kind kind;
	const struct fetch *condition;
};

struct interface_builder {
	struct resolver *resolver;
	GArray *members; /* of struct error_member */
	const struct fetch *is_type; /* whether the interface holds the type at hand */
};

/* Returns the member's number, or -1 if @object has no such string, error or errno. */
static int add_error_member(struct interface_builder *builder, struct typed_object object,
			    const char *name)
{
	g_autoptr(GArray) fields = ctype__fields(&object.type);
	struct error_member member = { object, .condition = builder->is_type };

	array_for_each (const struct ctype_field, field, fields)
		if (!g_strcmp0(field->name, name))
			member.object = (struct typed_object){ field->type, object.location,
							       field->bit_offset };
	member.kind = idiom__of(builder->resolver, &member.object).kind;
	if (member.kind != IDIOM_TEXT && member.kind != IDIOM_INTERFACE &&
	    member.object.type.kind != CTYPE_INTEGER)
		return -1;
	for (guint i = 0; i < builder->members->len; i++) {
		struct error_member *other =
			&g_array_index(builder->members, struct error_member, i);

		if (other->kind != member.kind ||
		    other->object.bit_offset != member.object.bit_offset)
			continue;
		other->condition = fetch__binary(builder->resolver->arena, FETCH_OR,
						 other->condition, member.condition);
		return (int)i;
	}
	g_array_append_val(builder->members, member);
	return (int)builder->members->len - 1;
}

/* Returns @text with the numbers of parts in its braces, or NULL if a member is missing. */
static const char *add_error_members(struct interface_builder *builder,
				     const struct typed_object *object, const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text, "{}", -1);
	g_autoptr(GString) numbered = g_string_new(words[0]);

	for (char **word = words + 1; *word; word += 2) {
		const int number = add_error_member(builder, *object, *word);

		if (number < 0)
			return NULL;
		g_string_append_printf(numbered, "{%d}%s", INTERFACE_MEMBERS + number, word[1]);
	}
	return arena__strdup(builder->resolver->arena, numbered->str);
}

/* Returns an enum from the offsets of descriptors to their texts. */
static const struct type *add_error_texts(struct interface_builder *builder,
					  const struct fetch *offset, struct typed_object data,
					  bool unwraps)
{
	struct arena *arena = builder->resolver->arena;
	struct enumerator *texts = arena__make(arena, struct enumerator, G_N_ELEMENTS(error_texts));
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(error_texts); i++) {
		struct enumerator *text = &texts[count];

		text->value = (int64_t)go_types__find(builder->resolver->go_types,
						      error_texts[i].type, &data.type);
		if (!text->value || (!unwraps && strstr(error_texts[i].text, "{Err}")))
			continue;
		/* An interface holds a pointer as it is, and points to any other value. */
		if (data.type.kind == CTYPE_POINTER)
			data.type = ctype__inner(&data.type);
		builder->is_type = fetch__binary(arena, FETCH_EQUAL, offset,
						 fetch__constant(arena, text->value));
		text->name = add_error_members(builder, &data, error_texts[i].text);
		count += !!text->name;
	}
	return arena__struct(arena, type, TYPE_ENUM, WORD, .count = count, .enumerators = texts);
}

static struct typed_object guarded(struct arena *arena, struct typed_object object,
				   const struct fetch *condition)
{
	object.location = location__guard(arena, object.location, condition);
	return object;
}

/* These wait until the site is known, since the descriptors are static data. */
static const GArray *list_interface_parts(const struct eval_context *eval,
					  const struct resolved_arg *owner)
{
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	const struct idiom idiom = idiom__of(resolver, owner->interface);
	g_autoptr(GArray) members = array__new(struct error_member);
	struct interface_builder builder = { resolver, members };
	struct part_walk walk = part_walk__new(resolver, 0, 0);
	const struct fetch *table = idiom.count;
	const struct fetch *offset = go__dynamic_type(eval, owner->interface, table);

	part_walk__add(&walk, add_error_texts(&builder, offset, idiom.content, !owner->is_part),
		       table);
	part_walk__add(&walk, resolver->go_types->names, fetch__guard(arena, offset, table));
	array_for_each (const struct error_member, member, members) {
		const struct fetch *condition = fetch__guard(arena, member->condition, table);
		const struct typed_object object = guarded(arena, member->object, condition);
		struct resolved_arg part = { .type = &type__x64 };

		if (!resolved_arg__of_idiom(resolver, &object, false, &part))
			part.fetch = location__read(arena, object.location, object.bit_offset,
						    WORD * 8, false, false);
		g_array_append_val(walk.parts, part);
	}
	return walk.parts;
}

static bool read_interface(struct part_walk *walk, const struct typed_object *object,
			   const struct idiom *idiom, struct resolved_arg *resolved)
{
	static const struct type interface = { TYPE_STRING, .is_interface = true };
	struct resolver *resolver = walk->resolver;
	Dwarf_Die die = object->type.die;

	if (!go_types__of(resolver, &die))
		return false;
	walk->room -= INTERFACE_COST;
	resolved->type = &interface;
	resolved->interface = arena__copy(resolver->scratch, object, sizeof(*object));
	resolved->fetch =
		idiom->count->op == FETCH_UNAVAILABLE
			? idiom->count
			: fetch__new(resolver->arena, (struct fetch){ FETCH_TEXT, .text = "" });
	return true;
}

/* Parts of structs and arrays */

static const struct type *find_parts(struct part_walk *walk, const struct typed_object *object,
				     const struct type *type);
static bool read_idiom(struct part_walk *outer, const struct typed_object *object,
		       struct resolved_arg *resolved);

/* Finds the parts of as many of @array's elements as there is room for, and counts those. */
static size_t find_element_parts(struct part_walk *walk, struct typed_object element,
				 const struct fetch *length, size_t most, struct type *array)
{
	struct arena *arena = walk->resolver->arena;
	const struct type *plain = array->element;
	const guint first = walk->parts->len;
	int cost = 0;
	size_t count;

	for (count = 0; count < most && cost <= walk->room; count++) {
		const struct typed_object present =
			guarded(arena, element,
				fetch__binary(arena, FETCH_LESS,
					      fetch__constant(arena, (int64_t)count), length));
		/* Each gets the room that the first has taken, and so has the same parts. */
		const int room = walk->room;
		const struct type *type;

		walk->room = count ? cost : room;
		type = find_parts(walk, &present, plain);
		if (type == plain)
			break;
		if (!count) {
			cost = room - walk->room;
			array->element = type;
			array->part_stride = walk->parts->len - first;
		}
		walk->room = room - cost;
		element.bit_offset += element.type.size * 8;
	}
	return count;
}

static void read_sequence(struct part_walk *walk, const struct idiom *idiom,
			  struct resolved_arg *resolved)
{
	struct resolver *resolver = walk->resolver;
	struct type array =
		*type__counted(resolver->arena, ctype__to_plan(resolver, &idiom->content.type));
	const size_t count =
		find_element_parts(walk, idiom->content, idiom->count, ELEMENT_LIMIT, &array);

	array.count = count ?: array.count;
	resolved->fetch = read_elements(resolver, idiom);
	resolved->type = part_walk__finish(
		walk, arena__copy(resolver->arena, &array, sizeof(array)), resolved);
}

static const struct type *
find_array_parts(struct part_walk *walk, const struct typed_object *object, const struct type *type)
{
	struct arena *arena = walk->resolver->arena;
	struct typed_object element = *object;
	const guint first = walk->parts->len;
	const int room = walk->room;
	struct type array = *type;

	element.type = ctype__inner(&object->type);
	if (find_element_parts(walk, element, fetch__constant(arena, (int64_t)type->count),
			       type->count, &array) == type->count &&
	    type->count)
		return arena__copy(arena, &array, sizeof(array));
	g_array_set_size(walk->parts, first);
	walk->room = room;
	return type;
}

static const struct type *find_member_parts(struct part_walk *walk,
					    const struct typed_object *object,
					    const struct type *type)
{
	struct arena *arena = walk->resolver->arena;
	g_autoptr(GArray) fields = ctype__fields(&object->type);
	g_autofree struct member *members =
		g_memdup2(type->members, type->count * sizeof(*members));
	struct member *member = members;
	struct type changed = *type;
	bool is_changed = false;

	if (!members)
		return type;
	/* The plan's type has the fields in their order, less those that cannot be shown. */
	array_for_each (const struct ctype_field, field, fields) {
		struct typed_object inner = *object;
		const struct type *plain;

		if (member == members + type->count ||
		    member->type != ctype__to_plan(walk->resolver, &field->type) ||
		    member->bit_offset != field->bit_offset)
			continue;
		inner.type = field->type;
		inner.bit_offset += field->bit_offset;
		if (member->role >= MEMBER_VARIANT && member->type->count)
			inner = guarded(arena, inner,
					idiom__test_variant(arena, object, type, member));
		plain = member->type;
		member->type = find_parts(walk, &inner, plain);
		is_changed |= member++->type != plain;
	}
	if (!is_changed)
		return type;
	changed.members = arena__copy(arena, members, type->count * sizeof(*members));
	return arena__copy(arena, &changed, sizeof(changed));
}

/* A std::optional takes the form of Rust's Option. */
static const struct type *as_enum(struct part_walk *walk, const struct typed_object *object,
				  const struct idiom *idiom)
{
	static const struct type flag = { TYPE_BOOL, 1 };
	struct arena *arena = walk->resolver->arena;
	const uint32_t size = (uint32_t)MIN(object->type.size, UINT32_MAX);
	const struct typed_object content = guarded(arena, idiom->content, idiom->count);
	const struct member *value = arena__struct(
		arena, member, "__0",
		find_parts(walk, &content, ctype__to_plan(walk->resolver, &content.type)),
		content.bit_offset - object->bit_offset);
	const struct member members[] = {
		{ NULL, &flag, idiom->flag_offset, .role = MEMBER_TAG },
		{ "None", arena__struct(arena, type, TYPE_STRUCT, size), .role = MEMBER_VARIANT },
		{ "Some",
		  arena__struct(arena, type, TYPE_STRUCT, size, .count = 1, .members = value),
		  .role = MEMBER_VARIANT, .tag = 1 },
	};

	return arena__struct(arena, type, TYPE_STRUCT, size, .count = G_N_ELEMENTS(members),
			     .members = arena__copy(arena, members, sizeof(members)));
}

static const struct type *find_parts(struct part_walk *walk, const struct typed_object *object,
				     const struct type *type)
{
	struct resolver *resolver = walk->resolver;
	struct resolved_arg part = { 0 };
	Dwarf_Die die = object->type.die;
	struct idiom idiom;

	if (walk->steps++ > STEP_LIMIT || object->type.btf || !die.addr)
		return type;
	idiom = idiom__of(resolver, object);
	if (idiom.kind == IDIOM_OPTIONAL && object->type.kind == CTYPE_STRUCT)
		return as_enum(walk, object, &idiom);
	if (idiom.kind && walk->room > 0 && walk->depth < NESTING_LIMIT &&
	    read_idiom(walk, object, &part)) {
		g_array_append_val(walk->parts, part);
		walk->room--;
		return arena__struct(resolver->arena, type, TYPE_PART, type->size,
				     .count = walk->parts->len - 1, .element = part.type);
	}
	if (object->type.kind == CTYPE_ARRAY && type->kind == TYPE_ARRAY)
		return find_array_parts(walk, object, type);
	/* Nothing says which member of a union is in use. */
	if (idiom.kind || type->kind != TYPE_STRUCT || dwarf_tag(&die) == DW_TAG_union_type)
		return type;
	return find_member_parts(walk, object, type);
}

/* For all but an optional, which lies within its own bytes. Takes the room for its parts. */
static bool read_idiom(struct part_walk *outer, const struct typed_object *object,
		       struct resolved_arg *resolved)
{
	static const struct type pointer = { TYPE_POINTER, WORD };
	struct resolver *resolver = outer->resolver;
	const struct idiom idiom = idiom__of(resolver, object);
	struct part_walk walk;

	if (idiom.kind == IDIOM_NONE || idiom.kind == IDIOM_OPTIONAL)
		return false;
	walk = part_walk__new(resolver, outer->room - 1, outer->depth + 1);
	if (idiom.kind == IDIOM_POINTER) {
		resolved->type = &pointer;
		resolved->fetch = typed_object__address(resolver->arena, &idiom.content);
	} else if (idiom.kind == IDIOM_INTERFACE) {
		if (!read_interface(&walk, object, &idiom, resolved))
			return false;
	} else if (idiom.kind == IDIOM_TEXT || idiom.content.type.kind == CTYPE_CHAR) {
		resolved->type = &type__string;
		resolved->fetch = read_elements(resolver, &idiom);
	} else {
		read_sequence(&walk, &idiom, resolved);
	}
	outer->room = walk.room + 1;
	return true;
}

/* As text, a Rust enum or an optional is the name of its variant. A number stands for that. */
static bool read_variant_name(struct resolver *resolver, const struct typed_object *object,
			      const struct idiom *idiom, struct resolved_arg *resolved)
{
	static const struct enumerator optionals[] = { { "None", 0 }, { "Some", 1 } };
	static const struct type optional = { TYPE_ENUM, 1, .count = 2, .enumerators = optionals };
	struct arena *arena = resolver->arena;
	const struct type *type = ctype__to_plan(resolver, &object->type);
	struct enumerator *names;
	size_t count = 0;

	if (idiom->kind == IDIOM_OPTIONAL) {
		resolved->type = &optional;
		resolved->fetch = idiom->count;
		return true;
	}
	if (!type__has_variants(type))
		return false;
	names = arena__make(arena, struct enumerator, type->count);
	resolved->fetch = fetch__constant(arena, 0);
	for (const struct member *variant = type->members; variant < type->members + type->count;
	     variant++) {
		if (variant->role < MEMBER_VARIANT || !variant->name)
			continue;
		names[count] = (struct enumerator){ variant->name, (int64_t)count + 1 };
		resolved->fetch = fetch__binary(
			arena, FETCH_ADD, resolved->fetch,
			fetch__binary(arena, FETCH_MULTIPLY,
				      idiom__test_variant(arena, object, type, variant),
				      fetch__constant(arena, names[count++].value)));
	}
	resolved->type =
		arena__struct(arena, type, TYPE_ENUM, WORD, .count = count, .enumerators = names);
	return true;
}

bool resolved_arg__of_idiom(struct resolver *resolver, const struct typed_object *object,
			    bool as_text, struct resolved_arg *resolved)
{
	struct typed_object text = *object;
	struct idiom idiom;

	if (!as_text)
		return read_idiom(&(struct part_walk){ resolver, .room = PART_LIMIT + 1 }, object,
				  resolved);
	if (text.type.kind == CTYPE_POINTER)
		typed_object__dereference(resolver, &text, false);
	idiom = idiom__of(resolver, &text);
	if (idiom.kind == IDIOM_INTERFACE)
		return resolved_arg__of_idiom(resolver, &text, false, resolved);
	if (idiom.kind != IDIOM_TEXT && idiom.kind != IDIOM_SEQUENCE)
		return text.type.kind == CTYPE_STRUCT &&
		       read_variant_name(resolver, &text, &idiom, resolved);
	if (idiom.content.type.size != 1)
		return false;
	resolved->type = &type__string;
	resolved->fetch = read_elements(resolver, &idiom);
	return true;
}

const struct type *resolved_arg__add_parts(struct resolver *resolver,
					   const struct typed_object *object,
					   const struct type *type, struct resolved_arg *resolved)
{
	struct part_walk walk = part_walk__new(resolver, PART_LIMIT, 0);

	return part_walk__finish(&walk, find_parts(&walk, object, type), resolved);
}

void resolved_args__append_parts(const struct eval_context *eval, GArray *resolved_args)
{
	for (guint i = 0; i < resolved_args->len; i++) {
		struct resolved_arg *in_place =
			&g_array_index(resolved_args, struct resolved_arg, i);
		const struct resolved_arg owner = *in_place;
		const GArray *parts =
			owner.interface ? list_interface_parts(eval, &owner) : owner.parts;

		if (!parts)
			continue;
		in_place->first_part = resolved_args->len;
		in_place->parts = parts;
		for (guint j = 0; j < parts->len; j++) {
			struct resolved_arg part = g_array_index(parts, struct resolved_arg, j);

			part.name = arena__printf(eval->resolver->arena, "%s#%u", owner.name, j);
			part.after_call = owner.after_call;
			part.is_part = true;
			g_array_append_val(resolved_args, part);
		}
	}
}
