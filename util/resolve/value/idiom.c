/*
 * A type is known by its name, and then its members have to be where a row of the table says. They
 * are sought at any depth, since each release of a library wraps them in other helper types.
 */
#include "util/resolve/value/idiom.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/go.h"
#include "util/resolve/value/operators.h"

enum {
	NESTING_LIMIT = 12,
	STEP_LIMIT = 512, /* structs to look into for one member */
	REFERENCE_LIMIT = 3,
};

enum shape {
	SHAPE_PLAIN, /* an exception to the rows after it */
	SHAPE_LENGTH, /* @data points to the elements, and @extent counts them */
	SHAPE_END, /* @extent points past the last */
	SHAPE_FIXED, /* the template's argument counts them */
	SHAPE_GNU_STRING, /* libstdc++'s, since its C++11 ABI */
	SHAPE_LLVM_STRING, /* libc++'s, in version 1 of its ABI */
	SHAPE_POINTER, /* @data points to the content */
	SHAPE_COUNTED, /* @data points to Rust's reference counts, and @extent follows those */
	SHAPE_OPTIONAL, /* @data is the content, if @extent is true */
	SHAPE_INTERFACE,
};

static const struct layout {
	const char *scope, *name; /* how the qualified name and the type's own begin */
	enum idiom_kind kind;
	enum shape shape;
	const char *data, *extent;
	enum go_kind go_kind; /* a Go type may have any name */
} layouts[] = {
	{ "", "", IDIOM_TEXT, SHAPE_LENGTH, "str", "len", GO_KIND_STRING },
	{ "", "", IDIOM_SEQUENCE, SHAPE_LENGTH, "array", "len", GO_KIND_SLICE },
	{ "", "runtime.iface", IDIOM_INTERFACE, SHAPE_INTERFACE, "data", "tab" },
	{ "", "runtime.eface", IDIOM_INTERFACE, SHAPE_INTERFACE, "data", "_type" },

	{ "", "&str", IDIOM_TEXT, SHAPE_LENGTH, "data_ptr", "length" },
	{ "", "&mut str", IDIOM_TEXT, SHAPE_LENGTH, "data_ptr", "length" },
	{ "", "&std::path::Path", IDIOM_TEXT, SHAPE_LENGTH, "data_ptr", "length" },
	{ "", "&std::ffi::os_str::OsStr", IDIOM_TEXT, SHAPE_LENGTH, "data_ptr", "length" },
	{ "", "alloc::boxed::Box<str,", IDIOM_TEXT, SHAPE_LENGTH, "data_ptr", "length" },
	{ "alloc::string::", "String", IDIOM_TEXT, SHAPE_LENGTH, "buf", "len" },
	{ "std::path::", "PathBuf", IDIOM_TEXT, SHAPE_LENGTH, "buf", "len" },
	{ "std::ffi::", "OsString", IDIOM_TEXT, SHAPE_LENGTH, "buf", "len" },
	{ "", "&[", IDIOM_SEQUENCE, SHAPE_LENGTH, "data_ptr", "length" },
	{ "", "&mut [", IDIOM_SEQUENCE, SHAPE_LENGTH, "data_ptr", "length" },
	{ "", "alloc::boxed::Box<[", IDIOM_SEQUENCE, SHAPE_LENGTH, "data_ptr", "length" },
	{ "alloc::vec::", "Vec<", IDIOM_SEQUENCE, SHAPE_LENGTH, "buf", "len" },
	{ "alloc::rc::", "Rc<str", IDIOM_TEXT, SHAPE_COUNTED, "ptr", "value" },
	{ "alloc::rc::", "Rc<[", IDIOM_SEQUENCE, SHAPE_COUNTED, "ptr", "value" },
	{ "alloc::rc::", "Rc<", IDIOM_POINTER, SHAPE_COUNTED, "ptr", "value" },
	{ "alloc::sync::", "Arc<str", IDIOM_TEXT, SHAPE_COUNTED, "ptr", "data" },
	{ "alloc::sync::", "Arc<[", IDIOM_SEQUENCE, SHAPE_COUNTED, "ptr", "data" },
	{ "alloc::sync::", "Arc<", IDIOM_POINTER, SHAPE_COUNTED, "ptr", "data" },

	/* libstdc++, then libc++ and its older releases. */
	{ "std::__cxx11::", "basic_string<char,", IDIOM_TEXT, SHAPE_GNU_STRING, "_M_p" },
	{ "std::__1::", "basic_string<char,", IDIOM_TEXT, SHAPE_LLVM_STRING, "__l" },
	{ "std::", "basic_string_view<char,", IDIOM_TEXT, SHAPE_LENGTH, "_M_str", "_M_len" },
	{ "std::", "basic_string_view<char,", IDIOM_TEXT, SHAPE_LENGTH, "__data_", "__size_" },
	{ "std::", "basic_string_view<char,", IDIOM_TEXT, SHAPE_LENGTH, "__data", "__size" },
	{ "std::", "vector<bool,", IDIOM_NONE, SHAPE_PLAIN },
	{ "std::", "vector<", IDIOM_SEQUENCE, SHAPE_END, "_M_start", "_M_finish" },
	{ "std::", "vector<", IDIOM_SEQUENCE, SHAPE_END, "__begin_", "__end_" },
	{ "std::", "span<", IDIOM_SEQUENCE, SHAPE_LENGTH, "_M_ptr", "_M_extent_value" },
	{ "std::", "span<", IDIOM_SEQUENCE, SHAPE_FIXED, "_M_ptr" },
	{ "std::", "span<", IDIOM_SEQUENCE, SHAPE_LENGTH, "__data_", "__size_" },
	{ "std::", "span<", IDIOM_SEQUENCE, SHAPE_FIXED, "__data_" },
	{ "std::", "span<", IDIOM_SEQUENCE, SHAPE_LENGTH, "__data", "__size" },
	{ "std::", "span<", IDIOM_SEQUENCE, SHAPE_FIXED, "__data" },
	{ "std::", "optional<", IDIOM_OPTIONAL, SHAPE_OPTIONAL, "_M_value", "_M_engaged" },
	{ "std::", "optional<", IDIOM_OPTIONAL, SHAPE_OPTIONAL, "__val_", "__engaged_" },
	{ "std::", "unique_ptr<", IDIOM_POINTER, SHAPE_POINTER, "_M_t" },
	{ "std::", "unique_ptr<", IDIOM_POINTER, SHAPE_POINTER, "__ptr_" },
	{ "std::", "shared_ptr<", IDIOM_POINTER, SHAPE_POINTER, "_M_ptr" },
	{ "std::", "shared_ptr<", IDIOM_POINTER, SHAPE_POINTER, "__ptr_" },
};

static bool layout__names(const struct layout *layout, const struct ctype *type)
{
	g_autofree char *qualified = NULL;
	Dwarf_Die die = type->die;

	if (layout->go_kind)
		return go__kind(&die) == layout->go_kind;
	if (!g_str_has_prefix(type->name, layout->name))
		return false;
	qualified = *layout->scope ? die__qualified_name(&die) : NULL;
	return !qualified || g_str_has_prefix(qualified, layout->scope);
}

static uint64_t string_size(enum shape shape, const struct ctype *type)
{
	const uint64_t word = die__word_size(&type->die), gnu_buffer = 16;

	return shape == SHAPE_GNU_STRING    ? 2 * word + gnu_buffer
	       : shape == SHAPE_LLVM_STRING ? 3 * word
					    : 0;
}

uint64_t idiom__declared_size(const struct ctype *type)
{
	/* Another allocator may have a state, or pointers of its own kind. */
	if (!type->name || !g_str_has_suffix(type->name, "::allocator<char> >") ||
	    !strstr(type->name, ", std::"))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (string_size(layouts[i].shape, type) && layout__names(&layouts[i], type))
			return string_size(layouts[i].shape, type);
	return 0;
}

static struct typed_object member_of(struct typed_object object, const struct ctype_field *field)
{
	object.type = field->type;
	object.bit_offset += field->bit_offset;
	object.bit_size = field->bit_size;
	return object;
}

/* Breadth first, so that a wrapper's member comes before one of the type that it wraps. */
static bool find_member(const struct typed_object *object, const char *name,
			struct typed_object *ret)
{
	g_autoptr(GArray) queue = array__new(struct typed_object);

	g_array_append_val(queue, *object);
	for (guint i = 0; i < MIN(queue->len, STEP_LIMIT); i++) {
		const struct typed_object outer = g_array_index(queue, struct typed_object, i);
		g_autoptr(GArray) fields = ctype__fields(&outer.type);

		array_for_each (const struct ctype_field, field, fields) {
			*ret = member_of(outer, field);
			if (field->is_virtual)
				continue;
			if (!g_strcmp0(field->name, name))
				return true;
			if (field->type.kind == CTYPE_STRUCT)
				g_array_append_val(queue, *ret);
		}
	}
	return false;
}

/* Counts the pointers to data in @object, and leaves the last in @ret. */
static int find_pointers(const struct typed_object *object, int depth, struct typed_object *ret)
{
	g_autoptr(GArray) fields = ctype__fields(&object->type);
	int count = 0;

	if (object->type.kind == CTYPE_POINTER &&
	    ctype__inner(&object->type).kind != CTYPE_FUNCTION) {
		*ret = *object;
		return 1;
	}
	for (guint i = 0; i < fields->len && count < 2 && depth < NESTING_LIMIT; i++) {
		const struct typed_object member =
			member_of(*object, &g_array_index(fields, struct ctype_field, i));

		count += find_pointers(&member, depth + 1, ret);
	}
	return count;
}

/* Finds what the one pointer in the member @name points to. */
static bool follow_member(struct resolver *resolver, const struct typed_object *object,
			  const char *name, struct typed_object *ret)
{
	struct typed_object member;

	if (!find_member(object, name, &member) || find_pointers(&member, 0, ret) != 1)
		return false;
	typed_object__dereference(resolver, ret, false);
	return true;
}

static const struct fetch *read_at(struct resolver *resolver, const struct typed_object *object,
				   uint64_t offset, uint64_t size)
{
	return location__read(resolver->arena, object->location, object->bit_offset + offset * 8,
			      (unsigned int)size * 8, false, true);
}

/* NULL if there is no such number. */
static const struct fetch *read_member(struct resolver *resolver, const struct typed_object *object,
				       const char *name)
{
	struct typed_object member;

	return find_member(object, name, &member) && ctype__is_number(&member.type)
		       ? read_at(resolver, &member, 0, member.type.size)
		       : NULL;
}

static bool find_template_argument(const struct ctype *type, int tag, Dwarf_Die *ret)
{
	Dwarf_Die die = type->die;

	die_for_each_child (child, &die) {
		if (dwarf_tag(child) == tag) {
			*ret = *child;
			return true;
		}
	}
	return false;
}

/* A short string lies in the object, after a byte with twice its length. A long one's is odd. */
static void read_llvm_string(struct resolver *resolver, const struct typed_object *object,
			     struct idiom *idiom)
{
	struct arena *arena = resolver->arena;
	const uint64_t word = resolver->arch->word_size;
	const struct fetch *first = read_at(resolver, object, 0, 1);
	const struct fetch *is_long = fetch__bits(arena, first, 0, 1, false);

	idiom->count = fetch__choose(arena, is_long, read_at(resolver, object, word, word),
				     fetch__bits(arena, first, 1, 7, false));
	idiom->content.location = location__memory(
		arena,
		fetch__choose(
			arena, is_long, read_at(resolver, object, 2 * word, word),
			fetch__offset(arena, typed_object__address(resolver->arena, object), 1)),
		false);
}

/* These two go by their ABI, since clang describes no class that the library instantiates. */
static bool read_string(struct resolver *resolver, const struct layout *layout,
			const struct typed_object *object, struct idiom *idiom)
{
	const bool is_gnu = layout->shape == SHAPE_GNU_STRING;
	const uint64_t word = resolver->arch->word_size;
	struct typed_object member, pointer;

	if (object->type.size != string_size(layout->shape, &object->type))
		return false;
	if (!object->type.is_declaration &&
	    (!find_member(object, layout->data, &member) ||
	     find_pointers(&member, 0, &pointer) != 1 ||
	     pointer.bit_offset - object->bit_offset != (is_gnu ? 0 : 2 * word * 8)))
		return false;
	if (!is_gnu) {
		read_llvm_string(resolver, object, idiom);
		return true;
	}
	idiom->content.location =
		location__memory(resolver->arena, read_at(resolver, object, 0, word), false);
	idiom->count = read_at(resolver, object, word, word);
	return true;
}

static bool read_counted(struct resolver *resolver, const struct layout *layout,
			 const struct typed_object *object, struct idiom *idiom)
{
	struct typed_object counts;

	if (!follow_member(resolver, object, layout->data, &counts) ||
	    !find_member(&counts, layout->extent, &idiom->content))
		return false;
	if (layout->kind == IDIOM_POINTER)
		return object->type.size == resolver->arch->word_size;
	idiom->count = read_member(resolver, object, "length");
	return idiom->count;
}

static bool read_optional(struct resolver *resolver, const struct layout *layout,
			  const struct typed_object *object, struct idiom *idiom)
{
	struct typed_object flag;

	if (!find_member(object, layout->extent, &flag) || flag.type.kind != CTYPE_BOOL)
		return false;
	idiom->count = read_at(resolver, &flag, 0, 1);
	idiom->flag_offset = flag.bit_offset - object->bit_offset;
	return find_member(object, layout->data, &idiom->content);
}

/* NULL if the layout is another. */
static const struct fetch *count_elements(struct resolver *resolver, const struct layout *layout,
					  const struct typed_object *object,
					  const struct typed_object *first)
{
	struct arena *arena = resolver->arena;
	const struct fetch *extent;
	Dwarf_Die argument;

	if (layout->shape == SHAPE_FIXED)
		return object->type.size == resolver->arch->word_size &&
				       find_template_argument(&object->type,
							      DW_TAG_template_value_parameter,
							      &argument)
			       ? fetch__constant(arena,
						 (int64_t)die__number(&argument, DW_AT_const_value))
			       : NULL;
	extent = read_member(resolver, object, layout->extent);
	if (!extent || layout->shape != SHAPE_END)
		return extent;
	return fetch__binary(arena, FETCH_DIVIDE,
			     fetch__binary(arena, FETCH_SUBTRACT, extent,
					   typed_object__address(resolver->arena, first)),
			     fetch__constant(arena, (int64_t)first->type.size));
}

static bool read_layout(struct resolver *resolver, const struct layout *layout,
			const struct typed_object *object, struct idiom *idiom)
{
	struct ctype *element = &idiom->content.type;
	Dwarf_Die argument;

	if (string_size(layout->shape, &object->type))
		return read_string(resolver, layout, object, idiom);
	if (layout->shape == SHAPE_COUNTED)
		return read_counted(resolver, layout, object, idiom);
	if (layout->shape == SHAPE_OPTIONAL)
		return read_optional(resolver, layout, object, idiom);
	if (!follow_member(resolver, object, layout->data, &idiom->content))
		return false;
	if (layout->shape == SHAPE_POINTER)
		return true;
	if (layout->kind == IDIOM_SEQUENCE) {
		/* Rust's Vec has a pointer to bytes, whatever it holds. */
		if (find_template_argument(&object->type, DW_TAG_template_type_parameter,
					   &argument))
			*element = ctype__of_die(&argument);
		if (!element->size)
			ctype__complete(resolver, element);
		if (!element->size)
			return false;
	}
	idiom->count = count_elements(resolver, layout, object, &idiom->content);
	return idiom->count;
}

static struct idiom idiom__of_struct(struct resolver *resolver, struct typed_object object)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
		const struct layout *layout = &layouts[i];
		struct idiom idiom = { layout->kind, { .is_global = object.is_global } };

		if (!layout__names(layout, &object.type))
			continue;
		if (layout->shape == SHAPE_PLAIN)
			break;
		if (!object.type.size)
			ctype__complete(resolver, &object.type);
		if (!read_layout(resolver, layout, &object, &idiom))
			continue;
		if (idiom.kind == IDIOM_TEXT && idiom.content.type.size != 1)
			idiom.content.type =
				(struct ctype){ CTYPE_CHAR, .size = 1, .name = "char" };
		return idiom;
	}
	return (struct idiom){ IDIOM_NONE };
}

/* Rust's references and boxes, unlike its raw pointers, always lead to a value. */
static bool is_rust_reference(const struct ctype *type)
{
	return type->kind == CTYPE_POINTER && type->name &&
	       (*type->name == '&' || g_str_has_prefix(type->name, "alloc::boxed::Box<"));
}

static struct idiom idiom__at(struct resolver *resolver, struct typed_object object, int depth)
{
	struct idiom idiom = { IDIOM_NONE }, inner;

	if (object.type.btf || !object.type.name || depth > REFERENCE_LIMIT)
		return idiom;
	if (is_rust_reference(&object.type)) {
		typed_object__dereference(resolver, &object, false);
		return idiom__at(resolver, object, depth + 1);
	}
	if (object.type.kind == CTYPE_STRUCT)
		idiom = idiom__of_struct(resolver, object);
	if (idiom.kind != IDIOM_POINTER || die__language(&object.type.die) != LANGUAGE_RUST)
		return idiom;
	/* To Rust, an Arc<String> is as good as the string. */
	inner = idiom__at(resolver, idiom.content, depth + 1);
	return inner.count ? inner : idiom;
}

struct idiom idiom__of(struct resolver *resolver, const struct typed_object *object)
{
	return idiom__at(resolver, *object, 0);
}

/* A kept event cannot tell that there is nothing to read. */
static void guard(struct resolver *resolver, struct typed_object *object,
		  const struct fetch *condition)
{
	struct arena *arena = resolver->arena;

	if (!resolver->options->live)
		object->location = location__nowhere(
			arena,
			"it has to be checked, which a kept event cannot do and --trace can");
	else
		object->location = location__guard(arena, object->location, condition);
}

bool idiom__index(struct resolver *resolver, struct typed_object *object, const struct fetch *index)
{
	struct arena *arena = resolver->arena;
	const struct idiom idiom = idiom__of(resolver, object);
	const struct fetch *distance;

	if (idiom.kind != IDIOM_TEXT && idiom.kind != IDIOM_SEQUENCE)
		return false;
	*object = idiom.content;
	distance = fetch__binary(arena, FETCH_MULTIPLY, index,
				 fetch__constant(arena, (int64_t)object->type.size));
	guard(resolver, object,
	      fetch__binary(arena, FETCH_AND,
			    fetch__binary(arena, FETCH_LESS, fetch__constant(arena, -1), index),
			    fetch__binary(arena, FETCH_LESS, index, idiom.count)));
	object->location = location__memory(
		arena,
		fetch__binary(arena, FETCH_ADD, typed_object__address(resolver->arena, object),
			      distance),
		false);
	object->bit_offset = 0;
	return true;
}

bool idiom__length(struct resolver *resolver, struct typed_object *object)
{
	const struct idiom idiom = idiom__of(resolver, object);

	if (idiom.kind != IDIOM_TEXT && idiom.kind != IDIOM_SEQUENCE)
		return false;
	object->type = ctype__integer((struct integer_type){ resolver->arch->word_size, true });
	object->location = location__value(resolver->arena, idiom.count);
	object->bit_offset = 0;
	return true;
}

bool idiom__dereference(struct resolver *resolver, struct typed_object *object)
{
	struct idiom idiom;

	if (object->type.kind != CTYPE_STRUCT || object->type.btf || !object->type.name)
		return false;
	idiom = idiom__of_struct(resolver, *object);
	if (idiom.kind != IDIOM_POINTER && idiom.kind != IDIOM_OPTIONAL)
		return false;
	*object = idiom.content;
	if (idiom.kind == IDIOM_OPTIONAL)
		guard(resolver, object, idiom.count);
	return true;
}

const struct fetch *idiom__test_variant(struct arena *arena, const struct typed_object *object,
					const struct type *type, const struct member *variant)
{
	const struct member *tag = type->members;
	const struct fetch *number, *holds = fetch__constant(arena, 0);
	const unsigned int width = MIN(tag->type->size, sizeof(uint64_t)) * 8;

	if (tag->role != MEMBER_TAG)
		return fetch__constant(arena, 1);
	number = location__read(arena, object->location, object->bit_offset + tag->bit_offset,
				width, false, true);
	for (const struct member *other = tag; other < tag + type->count; other++)
		if (other->role == MEMBER_VARIANT &&
		    (other->tag == variant->tag || variant->role == MEMBER_DEFAULT_VARIANT))
			holds = fetch__binary(
				arena, FETCH_OR, holds,
				fetch__binary(
					arena, FETCH_EQUAL, number,
					fetch__bits(arena,
						    fetch__constant(arena, (int64_t)other->tag), 0,
						    width, false)));
	return variant->role == MEMBER_VARIANT
		       ? holds
		       : fetch__binary(arena, FETCH_XOR, holds, fetch__constant(arena, 1));
}

void idiom__require_variant(struct resolver *resolver, struct typed_object *object,
			    const char *name)
{
	const struct type *type = ctype__to_plan(resolver, &object->type);
	const struct fetch *holds = fetch__constant(resolver->arena, 0);

	for (size_t i = 0; i < type->count; i++)
		if (type->members[i].role >= MEMBER_VARIANT &&
		    !g_strcmp0(type->members[i].name, name))
			holds = idiom__test_variant(resolver->arena, object, type,
						    &type->members[i]);
	/* A kept event shows the bytes, as it does for a union. */
	if (resolver->options->live)
		guard(resolver, object, holds);
}
