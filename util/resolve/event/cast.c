/* From an object and a cast to a fetch and a type, and from those to a tracefs argument. */
#include <inttypes.h>
#include <string.h>

#include "util/resolve/event/parts.h"
#include "util/resolve/event/resolved_arg.h"
#include "util/resolve/value/idiom.h"

static const struct fetch *read_block(struct arena *arena, const struct typed_object *object,
				      enum fetch_op op, uint32_t size)
{
	uint64_t offset = object->bit_offset;
	const struct location *location =
		location__narrow(object->location, &offset, MAX(size, 1) * 8ULL);

	if (location->kind == LOCATION_MEMORY)
		return fetch__read(arena, op,
				   fetch__offset(arena, location->fetch, (int64_t)offset / 8), size,
				   location->user);
	if (location__is_nowhere(location))
		return location__read(arena, location, 0, 8, false, false);
	return NULL;
}

static bool is_user(const struct resolved_arg *resolved)
{
	return resolved->arg && resolved->arg->user;
}

static const char *text_of(const struct resolved_arg *resolved)
{
	return resolved->arg ? resolved->arg->value : resolved->name;
}

/* As a system call's argument does, in its saved registers. */
static bool may_hold_address(const struct resolver *resolver, const struct ctype *type)
{
	return !type->source ||
	       (type->kind == CTYPE_INTEGER && type->size == resolver->arch->word_size);
}

static bool is_c_string(const struct ctype *type)
{
	const struct ctype element = type->kind == CTYPE_POINTER ? ctype__inner(type) : *type;

	return type->kind == CTYPE_POINTER && element.kind == CTYPE_CHAR && element.is_const;
}

/* Moves from an array, a pointer or an address to the first element, whose type may be void. */
static void enter_elements(struct resolver *resolver, struct typed_object *object, bool user)
{
	const bool is_typed = object->type.source && (object->type.kind == CTYPE_POINTER ||
						      object->type.kind == CTYPE_ARRAY);
	const struct ctype element = is_typed ? ctype__inner(&object->type) : (struct ctype){ 0 };

	if (object->type.kind != CTYPE_ARRAY) {
		object->type = (struct ctype){ 0 };
		typed_object__dereference(resolver, object, user);
	}
	object->type = element;
}

static struct error *read_string(struct resolver *resolver, struct typed_object object, bool user,
				 struct resolved_arg *resolved)
{
	const struct ctype element = ctype__inner(&object.type);
	const bool is_address =
		may_hold_address(resolver, &object.type) && (user || resolver->options->live);
	const bool holds_text =
		(object.type.kind == CTYPE_POINTER || object.type.kind == CTYPE_ARRAY) &&
		(element.size == 1 || element.kind == CTYPE_VOID);
	struct fetch string;

	/* A marker's operands have no types, so any may be a pointer. */
	if (!holds_text && !is_address && object.type.source) {
		g_autofree char *type_name = ctype__spell(&object.type);

		return error__new(
			ERROR_SPEC,
			"Failed to cast into string: %s(%s) is not (unsigned) char *.%s",
			text_of(resolved), type_name,
			idiom__of(resolver, &object).kind == IDIOM_TEXT
				? "\nA kept event cannot show text that has a length; --trace can."
				: "");
	}
	enter_elements(resolver, &object, is_user(resolved));
	resolved->type = &type__string;
	resolved->fetch =
		read_block(resolver->arena, &object, FETCH_STRING, 0)
			?: fetch__unavailable(resolver->arena, "the text is not in memory");
	string = *resolved->fetch;
	string.user |= user && resolver->options->live && resolver->in_kernel;
	resolved->fetch = fetch__new(resolver->arena, string);
	return NULL;
}

/* Sets a bit for each of the first 64 bytes that is part of a member, and not padding. */
static uint64_t used_bytes(const struct type *type, uint64_t offset, uint64_t size)
{
	uint64_t mask = 0;

	if (type->kind != TYPE_STRUCT && type->kind != TYPE_PART)
		for (uint64_t at = offset; at < MIN(offset + size, 64); at++)
			mask |= 1ULL << at;
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		const struct member *member = &type->members[i];

		mask |= used_bytes(member->type, offset + member->bit_offset / 8,
				   member->bit_size
					   ? (member->bit_offset % 8 + member->bit_size + 7) / 8
					   : member->type->size);
	}
	return mask;
}

static const struct fetch *read_pieces(struct arena *arena, const struct typed_object *object,
				       const struct type *type)
{
	const uint64_t used = used_bytes(type, 0, type->size);
	const struct fetch *rest = NULL;

	if (type->size > 64)
		return fetch__unavailable(arena, "it is large and in pieces, so name its members");
	for (uint32_t end = type->size, start; end; end = start) {
		const bool is_used = used >> (end - 1) & 1;

		for (start = end - 1; start % 8 && (used >> (start - 1) & 1) == is_used;)
			start--;
		rest = fetch__new(
			arena,
			(struct fetch){
				FETCH_PIECES, .size = end - start, .right = rest,
				.left = is_used ? location__read(arena, object->location,
								 object->bit_offset + start * 8ULL,
								 (end - start) * 8, false, false)
						: fetch__constant(arena, 0) });
	}
	return rest;
}

static void read_aggregate(struct resolver *resolver, const struct typed_object *object,
			   const struct type *type, struct resolved_arg *resolved)
{
	struct arena *arena = resolver->arena;

	resolved->type = type;
	if (!type->size)
		resolved->fetch = fetch__unavailable(arena, "it has no size that is known here");
	else if (type->size > RESOLVED_ARG_SIZE_LIMIT)
		resolved->fetch = fetch__unavailable(
			arena,
			arena__printf(arena,
				      "it has %u bytes and the limit is %d, so name its members",
				      type->size, RESOLVED_ARG_SIZE_LIMIT));
	else
		resolved->fetch = read_block(arena, object, FETCH_BYTES, type->size)
					  ?: read_pieces(arena, object, type);
}

/* A bitfield in memory is read with its declared container, as the compiler would. */
static const struct fetch *read_bitfield(struct arena *arena, const struct typed_object *object,
					 bool is_signed)
{
	const unsigned int container = (unsigned int)object->type.size * 8;
	const unsigned int shift = container ? (unsigned int)(object->bit_offset % container) : 0;

	if (object->location->kind != LOCATION_MEMORY || container > 64 ||
	    shift + object->bit_size > container)
		return location__read(arena, object->location, object->bit_offset,
				      MIN(object->bit_size, 64), is_signed, true);
	return fetch__bits(arena,
			   location__read(arena, object->location, object->bit_offset - shift,
					  container, false, false),
			   shift, object->bit_size, is_signed);
}

static void read_number(struct resolver *resolver, const struct typed_object *object,
			const struct type *type, struct resolved_arg *resolved)
{
	const bool is_narrower = ctype__is_number(&object->type) && object->type.size < type->size;
	const unsigned int width = (is_narrower ? (unsigned int)object->type.size : type->size) * 8;

	resolved->type = type;
	if (object->bit_size) {
		resolved->fetch = read_bitfield(resolver->arena, object,
						object->type.is_signed && type->is_signed);
		return;
	}
	/* tracefs would show what lies beside a narrower value, so that keeps its own size. */
	if (is_narrower && !resolver->options->live && type->kind == TYPE_INTEGER) {
		struct type narrow = *type;

		narrow.size = width / 8;
		narrow.is_signed &= object->type.is_signed;
		resolved->type = arena__copy(resolver->arena, &narrow, sizeof(narrow));
		resolved->cast = NULL;
	}
	resolved->fetch =
		location__read(resolver->arena, object->location, object->bit_offset, width,
			       is_narrower ? object->type.is_signed : type->is_signed,
			       resolved->type->size * 8 > width);
}

/* The type of a cast that leaves the size open: s, u, x, or perf's default for a kept event. */
static const struct type *integer_type(struct arena *arena, const struct ctype *ctype,
				       bool is_signed, bool is_hex)
{
	const uint32_t size = ctype->size >= 8 || !ctype->size ? 8
			      : ctype->size >= 4	       ? 4
			      : ctype->size >= 2	       ? 2
							       : 1;

	return type__from_cast(
		arena, &(struct cast){ NULL, CAST_INTEGER, size, is_signed, .is_hex = is_hex });
}

static void cast_to_bits(struct arena *arena, const struct typed_object *object,
			 const struct cast *cast, struct resolved_arg *resolved)
{
	resolved->type = type__from_cast(arena, cast);
	resolved->fetch =
		fetch__bits(arena,
			    location__read(arena, object->location, object->bit_offset,
					   cast->size * 8, false, false),
			    (unsigned int)cast->bit_shift, (unsigned int)cast->bit_width, false);
}

static struct error *refuse_kept(const char *what)
{
	return error__new(ERROR_SPEC, "A kept event cannot show %s; --trace can.", what);
}

/* @op is FETCH_COUNTED or FETCH_STRINGS. */
static const struct fetch *read_elements(struct arena *arena, const struct typed_object *first,
					 enum fetch_op op, const struct fetch *count, uint32_t size)
{
	const struct fetch *block = read_block(arena, first, FETCH_BYTES, size);
	struct fetch elements;

	if (!block)
		return fetch__unavailable(arena, "its elements are not in memory");
	if (block->op != FETCH_BYTES)
		return block;
	elements = *block;
	elements.op = op;
	elements.right = count;
	return fetch__new(arena, elements);
}

/* With no @count, they end at a NULL. */
static struct error *read_strings(struct resolver *resolver, const struct typed_object *first,
				  const struct fetch *count, struct resolved_arg *resolved)
{
	if (first->type.kind != CTYPE_POINTER && !may_hold_address(resolver, &first->type) &&
	    first->type.kind != CTYPE_VOID)
		return error__new(ERROR_SPEC, "%s is no array of pointers, so it holds no strings.",
				  text_of(resolved));
	resolved->type = type__counted(resolver->arena, &type__string);
	resolved->fetch = read_elements(resolver->arena, first, FETCH_STRINGS, count,
					resolver->arch->word_size);
	return NULL;
}

static const struct type hex_bytes = { .kind = TYPE_STRING, .is_hex = true };

/* The type that :hex or :oct gives to a number. */
static const struct type *format_type(struct arena *arena, const struct ctype *ctype,
				      const struct cast *cast)
{
	struct type type = *integer_type(arena, ctype, false, cast->kind == CAST_HEX);

	type.is_octal = cast->kind == CAST_OCTAL;
	type.is_big_endian = ctype->is_big_endian;
	return arena__copy(arena, &type, sizeof(type));
}

/* Only a live run has it in host order, since tracefs cannot swap. */
static void read_in_host_order(struct resolver *resolver, const struct typed_object *object,
			       const struct type *given, struct resolved_arg *resolved)
{
	struct type type = *given;

	type.is_big_endian = false;
	read_number(resolver, object, arena__copy(resolver->arena, &type, sizeof(type)), resolved);
	if (resolver->options->live && !resolver->options->keeps_byte_order && !object->bit_size)
		resolved->fetch =
			fetch__new(resolver->arena, (struct fetch){ FETCH_SWAP, .size = type.size,
								    .left = resolved->fetch });
}

static struct error *read_ip(struct resolver *resolver, struct typed_object object, uint64_t size,
			     struct resolved_arg *resolved)
{
	static const struct type byte = { .size = 1 };

	if (size != 4 && size != 16)
		return error__new(ERROR_SPEC,
				  "%s has %" PRIu64 " bytes, and an IP address has 4 or 16.",
				  text_of(resolved), size);
	read_aggregate(resolver, &object,
		       arena__struct(resolver->arena, type, TYPE_ARRAY, (uint32_t)size,
				     .count = size, .element = &byte, .notation = NOTATION_IP),
		       resolved);
	return NULL;
}

static bool has_elements(const struct idiom *idiom)
{
	return idiom->kind == IDIOM_TEXT || idiom->kind == IDIOM_SEQUENCE;
}

static const struct fetch *lesser(struct arena *arena, const struct fetch *a, const struct fetch *b)
{
	if (fetch__equal(a, b))
		return a;
	return fetch__binary(arena, FETCH_ADD, b,
			     fetch__binary(arena, FETCH_MULTIPLY,
					   fetch__binary(arena, FETCH_SUBTRACT, a, b),
					   fetch__binary(arena, FETCH_LESS, a, b)));
}

/* :hex, :oct and :ip. */
static struct error *read_formatted(struct resolver *resolver, struct typed_object object,
				    const struct cast *cast, struct resolved_arg *resolved)
{
	const bool is_number = ctype__is_number(&object.type) || !object.type.source;
	const struct idiom idiom = idiom__of(resolver, &object);
	struct arena *arena = resolver->arena;

	if (has_elements(&idiom))
		return resolved_arg__of_slice(resolver, &object, idiom.count, cast, resolved);
	if (!resolver->options->live && (cast->kind != CAST_HEX || !is_number))
		return refuse_kept(arena__printf(arena, "%s:%s", text_of(resolved), cast->text));
	if (cast->kind == CAST_IP && object.type.kind == CTYPE_POINTER)
		typed_object__dereference(resolver, &object, is_user(resolved));
	ctype__complete(resolver, &object.type);
	/* A register, or memory of no known type, is taken for IPv4. */
	if (cast->kind == CAST_IP)
		return read_ip(resolver, object,
			       !object.type.source && object.type.size != 16 ? 4 : object.type.size,
			       resolved);
	if (is_number) {
		(object.type.is_big_endian ? read_in_host_order : read_number)(
			resolver, &object, format_type(arena, &object.type, cast), resolved);
		return NULL;
	}
	if (cast->kind == CAST_OCTAL)
		return error__new(ERROR_SPEC, "%s is not a number, so it has no :oct.",
				  text_of(resolved));
	resolved->type = &hex_bytes;
	resolved->fetch =
		object.type.size
			? read_elements(arena, &object, FETCH_COUNTED,
					fetch__constant(arena, (int64_t)object.type.size), 1)
			: fetch__unavailable(arena, "it has no size that is known here");
	return NULL;
}

/* The type of a slice's elements, or that of its text. NULL if @cast does not suit them. */
static const struct type *element_type(struct resolver *resolver, const struct ctype *element,
				       const struct cast *cast)
{
	const bool is_void = element->kind == CTYPE_VOID;
	const struct ctype *sized = is_void ? &(struct ctype){ CTYPE_INTEGER, .size = 1 } : element;
	const bool is_byte =
		sized->size == 1 && (sized->kind == CTYPE_CHAR || sized->kind == CTYPE_INTEGER);
	const struct type *type;

	if (!cast)
		return is_byte ? &type__string : ctype__to_plan(resolver, element);
	if (is_byte && (cast->kind == CAST_STRING || cast->kind == CAST_HEX))
		return cast->kind == CAST_HEX ? &hex_bytes : &type__string;
	if (!ctype__is_number(sized) || cast->kind == CAST_BITFIELD)
		return NULL;
	if (cast->kind == CAST_HEX || cast->kind == CAST_OCTAL)
		return format_type(resolver->arena, sized, cast);
	if (cast->kind == CAST_INTEGER && !cast->size)
		return integer_type(resolver->arena, sized, cast->is_signed, cast->is_hex);
	type = type__from_cast(resolver->arena, cast);
	return type && type__is_scalar(type) && (is_void || type->size == sized->size) ? type
										       : NULL;
}

struct error *resolved_arg__of_slice(struct resolver *resolver, const struct typed_object *object,
				     const struct fetch *count, const struct cast *cast,
				     struct resolved_arg *resolved)
{
	const enum ctype_kind kind = object->type.kind;
	const struct idiom idiom = idiom__of(resolver, object);
	struct typed_object first = *object;
	const struct type *type;

	if (!resolver->options->live)
		return refuse_kept(text_of(resolved));
	if (has_elements(&idiom)) {
		first = idiom.content;
		count = lesser(resolver->arena, count, idiom.count);
	} else if (kind == CTYPE_POINTER || kind == CTYPE_ARRAY ||
		   may_hold_address(resolver, &object->type)) {
		enter_elements(resolver, &first,
			       is_user(resolved) || (cast && cast->user && resolver->in_kernel));
	} else {
		return error__new(ERROR_SPEC,
				  "In %s, what stands before the [: is not a pointer or an array.",
				  text_of(resolved));
	}
	ctype__complete(resolver, &first.type);
	if (cast && cast->kind == CAST_IP && count->op == FETCH_CONSTANT)
		return read_ip(resolver, first, (uint64_t)count->number * MAX(first.type.size, 1),
			       resolved);
	if (cast ? cast->kind == CAST_STRING && (first.type.kind == CTYPE_POINTER || cast->is_open)
		 : is_c_string(&first.type))
		return read_strings(resolver, &first, count, resolved);
	type = element_type(resolver, &first.type, cast);
	if (!type)
		return error__new(ERROR_SPEC,
				  "The elements of %s cannot be shown as :%s. Leave the type out.",
				  text_of(resolved), cast->text);
	if (type->kind != TYPE_STRING && (!type->size || type->size > VALUE_SIZE_LIMIT))
		return error__new(ERROR_SPEC,
				  "The elements of %s have no known size, or over %d bytes each.",
				  text_of(resolved), VALUE_SIZE_LIMIT);
	resolved->type = type->kind == TYPE_STRING ? type : type__counted(resolver->arena, type);
	resolved->fetch =
		read_elements(resolver->arena, &first, FETCH_COUNTED, count, MAX(type->size, 1));
	return NULL;
}

/* :string[4] and :string[]. */
static struct error *cast_to_strings(struct resolver *resolver, struct typed_object object,
				     const struct cast *cast, struct resolved_arg *resolved)
{
	const enum ctype_kind kind = object.type.kind;

	if (!resolver->options->live)
		return refuse_kept("an array that ends at a NULL");
	if (kind == CTYPE_POINTER || kind == CTYPE_ARRAY ||
	    may_hold_address(resolver, &object.type))
		enter_elements(resolver, &object,
			       is_user(resolved) || (cast->user && resolver->in_kernel));
	return read_strings(resolver, &object,
			    cast->is_open ? NULL
					  : fetch__constant(resolver->arena, (int64_t)cast->count),
			    resolved);
}

struct error *resolved_arg__of_object(struct resolver *resolver, const struct typed_object *given,
				      const struct cast *cast, struct resolved_arg *resolved)
{
	struct arena *arena = resolver->arena;
	struct typed_object object = *given;
	const bool is_typed = object.type.source || object.type.kind == CTYPE_FLOAT ||
			      object.type.kind == CTYPE_CHAR;
	const struct type *type;

	/* An enum has its own text. */
	if (cast && cast->kind == CAST_STRING && object.type.kind == CTYPE_ENUM &&
	    resolver->options->live)
		cast = NULL;
	if (cast && cast->kind >= CAST_HEX)
		return read_formatted(resolver, object, cast, resolved);
	if (cast && cast->kind == CAST_STRING &&
	    (cast->is_open || (cast->count && resolver->options->live)))
		return cast_to_strings(resolver, object, cast, resolved);
	if (resolver->options->live && (!cast || cast->kind == CAST_STRING) &&
	    resolved_arg__of_idiom(resolver, &object, cast, resolved))
		return NULL;
	if (!cast && resolver->options->live && is_c_string(&object.type)) {
		type = &type__string;
	} else if (!cast && resolver->options->live && is_typed) {
		ctype__complete(resolver, &object.type);
		type = resolved_arg__add_parts(resolver, &object,
					       ctype__to_plan(resolver, &object.type), resolved);
	} else if (!cast) {
		type = integer_type(arena, &object.type, object.type.is_signed,
				    is_typed && !object.type.is_signed);
	} else if (cast->kind == CAST_INTEGER && !cast->size) {
		type = integer_type(arena, &object.type, cast->is_signed, cast->is_hex);
	} else if (cast->kind == CAST_BITFIELD) {
		cast_to_bits(arena, &object, cast, resolved);
		return NULL;
	} else {
		resolved->cast = cast->text;
		type = type__from_cast(arena, cast);
	}
	if (cast && !type && resolver->options->live)
		return error__new(
			ERROR_SPEC,
			"%s is not a type. Use u8 to u64, s8 to s64, x8 to x64, char, string, ustring, symbol, hex, oct, ip, bWIDTH@SHIFT/BITS, an array of up to %d such as x8[16], or string[].",
			cast->text, TYPE_ARRAY_LIMIT);
	/* Newer kernels have types of their own. */
	type = type ?: integer_type(arena, &object.type, false, true);
	if (type->kind == TYPE_STRING)
		return read_string(resolver, object, cast && cast->user, resolved);
	if (cast && type->kind == TYPE_ARRAY && object.type.kind == CTYPE_POINTER)
		typed_object__dereference(resolver, &object, is_user(resolved));
	if (type->is_big_endian)
		read_in_host_order(resolver, &object, type, resolved);
	else if (type__is_scalar(type))
		read_number(resolver, &object, type, resolved);
	else
		read_aggregate(resolver, &object, type, resolved);
	return NULL;
}

/* The kernel's limits on FETCH:TYPE. */
enum {
	LONGEST_TEXT = 63,
	DEEPEST_READ = 14
};

/* Returns the tracefs type, or NULL if it has none that shows the value rightly. */
static const char *spell_type(struct arena *arena, const struct resolved_arg *resolved)
{
	const struct fetch *fetch = resolved->fetch;
	const struct type *type = resolved->type;

	if (fetch->op == FETCH_BITS && (fetch->number || fetch->size < type->size * 8)) {
		/* tracefs never extends a bitfield's sign. */
		if (fetch->is_signed)
			return NULL;
		return arena__printf(arena, "b%u@%" PRId64 "/%u", fetch->size, fetch->number,
				     fetch->left->op == FETCH_MEMORY ? fetch->left->size * 8 : 64);
	}
	return resolved->cast
		       ?: arena__printf(arena, "%c%u",
					type->is_hex	  ? 'x'
					: type->is_signed ? 's'
							  : 'u',
					type->size * 8);
}

static int depth_of(const struct fetch *fetch)
{
	return fetch->left ? depth_of(fetch->left) + 1 : 0;
}

void resolved_arg__spell(struct resolver *resolver, const struct site *at,
			 struct resolved_arg *resolved)
{
	const struct fetch_site site = { resolver->arch, resolver->in_kernel, at->place,
					 at->role == SITE_RETURN };
	struct arena *arena = resolver->arena;
	g_autoptr(GString) text = NULL;
	const char *problem = NULL;

	if (!resolved_arg__is_available(resolved))
		return;
	if (resolved->is_verbatim) {
		resolved->word = arena__strdup(arena, resolved->arg->text);
		resolved->cast = "";
		return;
	}
	text = g_string_new(NULL);
	resolved->cast = spell_type(arena, resolved);
	if (!fetch__print(resolved->fetch, &site, text))
		problem =
			resolver->arch->word_size != sizeof(uint64_t) &&
					fetch__reads_memory(resolved->fetch->left)
				? "a kept event cannot follow a 32-bit pointer in memory, since the kernel reads 64 bits; --trace can"
				: "it has to be computed, which a kept event cannot do and --trace can";
	else if (!resolved->cast)
		problem =
			"a kept event cannot show the sign of a few bits; use --trace, or cast it to :u for the bare bits";
	else if (text->len + 1 + strlen(resolved->cast) > LONGEST_TEXT ||
		 depth_of(resolved->fetch) > DEEPEST_READ)
		problem = "its chain of pointers is longer than a kept event takes; use --trace";
	if (problem)
		resolved->fetch = fetch__unavailable(arena, problem);
	else
		resolved->word =
			arena__printf(arena, "%s=%s:%s", resolved->name, text->str, resolved->cast);
}
