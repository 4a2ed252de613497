/*
 * Prints a value by walking its plan type over the bytes that a hit brought. Text and JSON share
 * the walk, and differ only in punctuation and quoting. A new kind of type gets its case here.
 */
#include "util/report/value.h"

#include <math.h>

#include "util/base/errno_name.h"
#include "util/hit/notation.h"
#include "util/hit/parts.h"
#include "util/hit/value.h"
#include "util/report/format.h"
#include "util/symbolize/symbolizer.h"

struct value_printer {
	GString *out;
	bool json;
	struct symbolizer *symbolizer;
	struct value joined; /* the value, if it has parts */
	size_t first_part; /* from which the element at hand numbers its own */
};

static void print_integer(const struct value_printer *printer, const struct type *type,
			  uint64_t number)
{
	if (type->is_hex && !printer->json)
		format__hex(printer->out, number);
	else if (type->is_octal && !printer->json)
		g_string_append_printf(printer->out, "%#" G_GINT64_MODIFIER "o", number);
	else if (type->is_signed)
		format__signed(printer->out, (int64_t)number);
	else
		format__unsigned(printer->out, number);
}

static void print_word(const struct value_printer *printer, const char *word)
{
	(printer->json ? format__json : format__name)(printer->out, word);
}

static void print_pointer(const struct value_printer *printer, uint64_t address)
{
	if (printer->json)
		g_string_append_c(printer->out, '"');
	format__hex(printer->out, address);
	if (printer->json)
		g_string_append_c(printer->out, '"');
}

static void print_symbol(const struct value_printer *printer, uint64_t address)
{
	g_autofree char *text = NULL;
	const char *name;
	uint64_t offset;

	if (!printer->symbolizer ||
	    !symbolizer__kernel_symbol(printer->symbolizer, address, &name, &offset)) {
		print_pointer(printer, address);
		return;
	}
	text = offset ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", name, offset) : NULL;
	print_word(printer, text ?: name);
}

/* Returns false if @value has no text of its own. */
static bool print_notation(const struct value_printer *printer, const struct type *type,
			   const struct value *value)
{
	g_autoptr(GString) text = type__has_notation(type) ? g_string_new(NULL) : NULL;

	if (!text || !value__spell(value, type, text))
		return false;
	print_word(printer, text->str);
	return true;
}

/* With the fewest digits that read back as the same number. */
static void print_real(const struct value_printer *printer, double real, bool is_single)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	if (!isfinite(real)) {
		print_word(printer, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
		return;
	}
	for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
		double again;

		g_ascii_formatd(text, sizeof(text),
				(char[]){ '%', '.', (char)('0' + digits / 10),
					  (char)('0' + digits % 10), 'g', 0 },
				real);
		again = g_ascii_strtod(text, NULL);
		if (is_single ? (float)again == (float)real : again == real)
			break;
	}
	format__text(printer->out, text);
}

static void print_scalar(const struct value_printer *printer, const struct type *type,
			 uint64_t number)
{
	if (print_notation(printer, type, &(struct value){ .number = number }))
		return;
	if (type->kind == TYPE_BOOL && number <= 1)
		format__text(printer->out, number ? "true" : "false");
	else if (type->kind == TYPE_CHAR && !printer->json && number >= ' ' && number <= '~')
		g_string_append_printf(printer->out, strchr("'\\", (int)number) ? "'\\%c'" : "'%c'",
				       (int)number);
	else if (type->has_nil && !number && !printer->json)
		format__text(printer->out, "nil");
	else if (type->kind == TYPE_SYMBOL)
		print_symbol(printer, number);
	else if (type->kind == TYPE_FLOAT && (type->size == 4 || type->size == 8))
		print_real(printer, value__real(number, type->size), type->size == 4);
	else if (type->kind == TYPE_POINTER || type->kind == TYPE_FLOAT)
		print_pointer(printer, number);
	else
		print_integer(printer, type, number);
}

static void print_string(const struct value_printer *printer, const char *bytes, size_t size)
{
	(printer->json ? format__json_bytes : format__quoted)(printer->out, bytes, size);
}

static void print_hex_bytes(const struct value_printer *printer, const char *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	g_string_append_c(printer->out, '"');
	for (size_t i = 0; i < size; i++) {
		g_string_append_c(printer->out, digits[(uint8_t)bytes[i] >> 4]);
		g_string_append_c(printer->out, digits[bytes[i] & 0xf]);
	}
	g_string_append_c(printer->out, '"');
}

/* The bytes of an array or a struct, of which a hit may hold only the first. */
struct value_bytes {
	const uint8_t *bytes;
	uint64_t bit_count;
};

static void print_part(const struct value_printer *printer, const struct value_bytes *whole,
		       const struct member *part);

static void print_element(const struct value_printer *printer, const struct value_bytes *whole,
			  const struct type *array, uint64_t offset, size_t index)
{
	struct value_printer shifted = *printer;

	shifted.first_part += index * array->part_stride;
	print_part(&shifted, whole,
		   &(struct member){ .type = array->element,
				     .bit_offset = offset + 8 * index * array->element->size });
}

static void print_separator(const struct value_printer *printer, bool *is_first)
{
	if (!*is_first)
		format__text(printer->out, printer->json ? "," : ", ");
	*is_first = false;
}

/* Whether the hit ends before @offset. If it does, text says so. */
static bool ends_before(const struct value_printer *printer, const struct value_bytes *whole,
			uint64_t offset, bool *is_first)
{
	if (offset < whole->bit_count)
		return false;
	if (!printer->json) {
		print_separator(printer, is_first);
		format__text(printer->out, "...");
	}
	return true;
}

/* Whether @size bytes are a string and then NULs, or at least start as a readable string. */
static bool is_text(const char *bytes, size_t size)
{
	const size_t length = strnlen(bytes, size);
	bool is_readable = length && g_utf8_validate_len(bytes, length, NULL);

	for (size_t i = 0; i < length; i++)
		is_readable &= !g_ascii_iscntrl(bytes[i]) || g_ascii_isspace(bytes[i]);
	for (size_t i = length; i < size && !is_readable; i++) {
		if (bytes[i])
			return false;
	}
	return true;
}

static void print_array(const struct value_printer *printer, const struct value_bytes *whole,
			const struct type *type, uint64_t offset)
{
	bool is_first = true;

	if (type->element->kind == TYPE_CHAR && type->element->size == 1 &&
	    offset < whole->bit_count) {
		const char *text = (const char *)whole->bytes + offset / 8;
		const size_t size = MIN(type->count, (whole->bit_count - offset) / 8);

		print_string(printer, text, is_text(text, size) ? strnlen(text, size) : size);
		return;
	}
	g_string_append_c(printer->out, '[');
	for (size_t i = 0; i < type->count && type->element->size; i++) {
		if (ends_before(printer, whole, offset + 8 * i * type->element->size, &is_first))
			break;
		print_separator(printer, &is_first);
		print_element(printer, whole, type, offset, i);
	}
	g_string_append_c(printer->out, ']');
}

/* The members of an anonymous struct or union stand among those around it, as in C. */
static void print_members(const struct value_printer *printer, const struct value_bytes *whole,
			  const struct type *type, uint64_t offset, bool *is_first)
{
	for (size_t i = 0; i < type->count; i++) {
		struct member member = type->members[i];

		member.bit_offset += offset;
		if (!member.name && member.type->kind == TYPE_STRUCT)
			print_members(printer, whole, member.type, member.bit_offset, is_first);
		if (!member.name || !member.type->size)
			continue;
		if (ends_before(printer, whole, member.bit_offset, is_first))
			return;
		print_separator(printer, is_first);
		print_word(printer, member.name);
		g_string_append_c(printer->out, printer->json ? ':' : '=');
		print_part(printer, whole, &member);
	}
}

static uint64_t read_bits(const uint8_t *bytes, uint64_t offset, unsigned int width, bool is_signed)
{
	unsigned __int128 window = 0;
	uint64_t high;

	memcpy(&window, bytes + offset / 8, (offset % 8 + width + 7) / 8);
	high = (uint64_t)(window >> offset % 8) << (64 - width);
	return is_signed ? (uint64_t)((int64_t)high >> (64 - width)) : high >> (64 - width);
}

/* Returns NULL if the bytes are no value of the Rust enum @type. */
static const struct member *find_variant(const struct value_bytes *whole, const struct type *type,
					 uint64_t offset)
{
	const struct member *tag = type->members, *found = NULL;
	const uint64_t width = tag->role == MEMBER_TAG ? 8ULL * tag->type->size : 0;
	uint64_t number = 0, high = 0;

	offset += tag->bit_offset;
	if (offset + width > whole->bit_count)
		return NULL;
	if (width)
		number = read_bits(whole->bytes, offset, MIN(width, 64), false);
	if (width == 128)
		high = read_bits(whole->bytes, offset + 64, 64, false);
	for (const struct member *variant = tag; variant < tag + type->count; variant++) {
		if (variant->role == MEMBER_VARIANT && !high &&
		    type__normalize(tag->type, variant->tag) == type__normalize(tag->type, number))
			return variant;
		if (variant->role == MEMBER_DEFAULT_VARIANT)
			found = variant;
	}
	return found;
}

/* rustc calls the fields of a tuple __0, __1 and so on. */
static bool is_tuple(const struct type *type)
{
	const char *name = type->members[0].name;

	return name && g_str_has_prefix(name, "__") && g_ascii_isdigit(name[2]);
}

static void print_tuple(const struct value_printer *printer, const struct value_bytes *whole,
			const struct type *type, uint64_t offset)
{
	bool is_first = true;

	format__text(printer->out, !printer->json ? "(" : type->count > 1 ? "[" : "");
	for (size_t i = 0; i < type->count; i++) {
		struct member member = type->members[i];

		member.bit_offset += offset;
		print_separator(printer, &is_first);
		print_part(printer, whole, &member);
	}
	format__text(printer->out, !printer->json ? ")" : type->count > 1 ? "]" : "");
}

/* None, Some(4) or Move{x=1}. In JSON, "None", {"Some":4} or {"Move":{"x":1}}. */
static void print_variant(const struct value_printer *printer, const struct value_bytes *whole,
			  const struct type *type, uint64_t offset)
{
	const struct member *variant = find_variant(whole, type, offset);

	if (!variant || !variant->name || variant->type->kind != TYPE_STRUCT) {
		format__text(printer->out, printer->json ? "null" : "(invalid)");
		return;
	}
	offset += variant->bit_offset;
	format__text(printer->out, printer->json && variant->type->count ? "{" : "");
	print_word(printer, variant->name);
	if (!variant->type->count)
		return;
	format__text(printer->out, printer->json ? ":" : "");
	if (is_tuple(variant->type))
		print_tuple(printer, whole, variant->type, offset);
	else
		print_part(printer, whole,
			   &(struct member){ .type = variant->type, .bit_offset = offset });
	format__text(printer->out, printer->json ? "}" : "");
}

static void print_part(const struct value_printer *printer, const struct value_bytes *whole,
		       const struct member *part)
{
	const struct type *type = part->type;
	const uint64_t width = part->bit_size ?: 8ULL * type->size;
	bool is_first = true;

	if (type->kind == TYPE_PART) {
		const struct value piece = value__piece(
			&printer->joined, 1 + printer->first_part + type->count, type->element);

		value__print(&piece, type->element,
			     &(struct value_style){ printer->json, printer->symbolizer },
			     printer->out);
	} else if (type->kind == TYPE_ARRAY) {
		print_array(printer, whole, type, part->bit_offset);
	} else if (type__has_variants(type)) {
		print_variant(printer, whole, type, part->bit_offset);
	} else if (type->kind == TYPE_STRUCT) {
		g_string_append_c(printer->out, '{');
		print_members(printer, whole, type, part->bit_offset, &is_first);
		g_string_append_c(printer->out, '}');
	} else if (!width || width > 64 || part->bit_offset + width > whole->bit_count) {
		format__text(printer->out, printer->json ? "null" : "...");
	} else {
		const uint64_t bits =
			read_bits(whole->bytes, part->bit_offset, width, type->is_signed);

		print_scalar(printer, type,
			     type->is_big_endian && !part->bit_size
				     ? __builtin_bswap64(bits) >> (64 - width)
				     : bits);
	}
}

/* A string that a BPF program sent has at most zeros after it, and the kernel's stale padding. */
static bool is_sent_text(const char *bytes, size_t size)
{
	const size_t length = strnlen(bytes, size), padding = 7;
	size_t end = length;

	while (end + padding < size && !bytes[end])
		end++;
	return length > 2 && length < size && end + padding >= size && is_text(bytes, length);
}

static void print_counted(const struct value_printer *printer, const struct value *value,
			  const struct type *type)
{
	const struct value_bytes whole = { value->bytes, 8ULL * value->size };
	const size_t count = type->element->size ? value->size / type->element->size : 0;
	bool is_first = true;

	g_string_append_c(printer->out, '[');
	for (size_t i = 0; i < MIN(count, type->count); i++) {
		print_separator(printer, &is_first);
		print_element(printer, &whole, type, 0, i);
	}
	if (value->is_cut || count > type->count)
		ends_before(printer, &whole, whole.bit_count, &is_first);
	g_string_append_c(printer->out, ']');
}

static void print_strings(const struct value_printer *printer, const struct value *value)
{
	const char *at = value->bytes, *end = at + value->size;
	bool is_first = true;

	g_string_append_c(printer->out, '[');
	while (at < end) {
		const char mark = *at++;
		const size_t size = strnlen(at, end - at);

		print_separator(printer, &is_first);
		if (mark == STRING_FAULT)
			format__text(printer->out, printer->json ? "null" : "(fault)");
		else
			print_string(printer, at, size);
		if (mark == STRING_CUT && !printer->json)
			format__text(printer->out, "...");
		at += MIN(size + 1, (size_t)(end - at));
	}
	if (value->is_cut)
		ends_before(printer, &(struct value_bytes){ 0 }, 0, &is_first);
	g_string_append_c(printer->out, ']');
}

static void print_open_array(const struct value_printer *printer, const struct value *value,
			     const struct type *type)
{
	struct type closed = *type;

	closed.count = value->size / MAX(type->element->size, 1);
	if (type->element->kind == TYPE_STRING)
		print_strings(printer, value);
	else if (type->is_counted)
		print_counted(printer, value, type);
	else if (type->element->size == 1 && is_sent_text(value->bytes, value->size) &&
		 (!type->is_exact || strlen(value->bytes) + 1 == value->size))
		print_string(printer, value->bytes, strlen(value->bytes));
	else
		print_array(printer, &(struct value_bytes){ value->bytes, 8ULL * value->size },
			    &closed, 0);
}

void value__print(const struct value *value, const struct type *type,
		  const struct value_style *style, GString *out)
{
	struct value_printer printer = { out, style->json, style->symbolizer };
	const char *error_name = style->json ? NULL : value__error_name(value, type);
	struct value own;

	if (value->state == VALUE_OK && type->has_parts) {
		printer.joined = *value;
		own = value__piece(value, 0, type);
		value = &own;
	}
	if (value->state != VALUE_OK) {
		format__text(out, style->json			? "null"
				  : value->state == VALUE_FAULT ? "(fault)"
								: "(unavailable)");
	} else if (error_name) {
		format__signed(out, (int64_t)value->number);
		format__text(out, " (");
		format__text(out, error_name);
		g_string_append_c(out, ')');
	} else if (type->kind == TYPE_SYMBOL && value->symbol) {
		print_word(&printer, value->symbol);
	} else if (type__is_scalar(type)) {
		print_scalar(&printer, type, value->number);
	} else if (print_notation(&printer, type, value)) {
		return;
	} else if (type->is_interface && !value->size) {
		format__text(out, style->json ? "null" : "nil");
	} else if (type->kind == TYPE_STRING) {
		(type->is_hex ? print_hex_bytes : print_string)(&printer, value->bytes,
								value->size);
		if (value->is_cut && !style->json)
			format__text(out, "...");
	} else if (type->kind == TYPE_ARRAY && type->is_open) {
		print_open_array(&printer, value, type);
	} else {
		print_part(&printer, &(struct value_bytes){ value->bytes, 8ULL * value->size },
			   &(struct member){ .type = type });
	}
}

const char *value__error_name(const struct value *value, const struct type *type)
{
	if (value->state != VALUE_OK || !type->may_be_errno ||
	    value->number < (uint64_t)-ERRNO_LIMIT)
		return NULL;
	return errno__name((int)-value->number);
}

const char *value__note(const struct value *value, const struct type *type)
{
	if (value->state != VALUE_OK)
		return value->state == VALUE_FAULT ? "fault" : "unavailable";
	return value->is_cut ? "cut" : value__error_name(value, type);
}
