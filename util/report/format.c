/* Writes digits and escapes by hand, since printf would be most of the cost of a hit. */
#include "util/report/format.h"

#include "util/base/text.h"

void format__spaces(GString *out, ssize_t count)
{
	static const char spaces[] = "                                ";

	for (; count > 0; count -= (ssize_t)strlen(spaces))
		format__bytes(out, spaces, MIN((size_t)count, strlen(spaces)));
}

void format__padded(GString *out, uint64_t number, unsigned int width, char pad)
{
	char digits[24], *const end = digits + sizeof(digits), *at = end;

	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	while (end - at < width && at > digits)
		*--at = pad;
	format__bytes(out, at, end - at);
}

void format__unsigned(GString *out, uint64_t number)
{
	format__padded(out, number, 0, ' ');
}

void format__signed(GString *out, int64_t number)
{
	if (number < 0)
		g_string_append_c(out, '-');
	format__unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void format__hex(GString *out, uint64_t number)
{
	char digits[18], *const end = digits + sizeof(digits), *at = end;

	do
		*--at = "0123456789abcdef"[number & 15];
	while (number >>= 4);
	*--at = 'x';
	*--at = '0';
	format__bytes(out, at, end - at);
}

void format__int128(GString *out, __int128 number)
{
	const uint64_t split = UINT64_C(10000000000000000000);
	const __int128 magnitude = ABS(number);

	format__text(out, number < 0 ? "-" : "");
	if (magnitude >= split)
		format__unsigned(out, (uint64_t)(magnitude / split));
	format__padded(out, (uint64_t)(magnitude % split), magnitude >= split ? 19 : 0, '0');
}

void format__wall_clock(GString *out, int64_t ns, bool is_full)
{
	const time_t seconds = ns / 1000000000;
	struct tm local;
	char text[32];

	localtime_r(&seconds, &local);
	format__bytes(out, text, strftime(text, sizeof(text), is_full ? "%FT%T." : "%T.", &local));
	format__padded(out, (uint64_t)ns / 1000 % G_USEC_PER_SEC, 6, '0');
	if (is_full)
		g_string_append_printf(out, "%c%02ld:%02ld", local.tm_gmtoff < 0 ? '-' : '+',
				       ABS(local.tm_gmtoff) / 3600, ABS(local.tm_gmtoff) / 60 % 60);
}

void format__duration(GString *out, uint64_t ns, unsigned int width)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	unsigned int exponent = 0, unit, decimals;
	uint64_t scale = 1, digits = ns;

	while (digits >= 1000 && exponent < 9) {
		scale *= 10;
		exponent++;
		digits = ns / scale + (ns % scale >= scale / 2);
	}
	unit = (exponent + 2) / 3;
	decimals = unit * 3 - exponent;
	scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
	format__padded(out, digits / scale,
		       MAX((int)width - (int)(strlen(units[unit]) + decimals + !!decimals), 0),
		       ' ');
	if (decimals) {
		g_string_append_c(out, '.');
		format__padded(out, digits % scale, decimals, '0');
	}
	format__text(out, units[unit]);
}

/* The length of the leading bytes that need no escape anywhere. */
static size_t plain_length(const char *bytes, size_t size)
{
	size_t at = 0;

	while (at < size && bytes[at] >= ' ' && bytes[at] <= '~' && bytes[at] != '"' &&
	       bytes[at] != '\\')
		at++;
	return at;
}

void format__name(GString *out, const char *name)
{
	const size_t size = strlen(name);

	if (plain_length(name, size) == size)
		format__bytes(out, name, size);
	else
		text__append_safe(out, name, size, "");
}

/* Each of these escapes the start of @bytes, and returns how many it took. */
static size_t escape_for_c(GString *out, const char *bytes, size_t size)
{
	size_t length = 1;

	if (*bytes == '"' || *bytes == '\\')
		g_string_append_c(out, '\\');
	while (length < size && (bytes[length] & 0x80))
		length++;
	text__append_safe(out, bytes, length, "");
	return length;
}

static size_t escape_for_json(GString *out, const char *bytes, size_t size)
{
	const gunichar character = *bytes ? g_utf8_get_char_validated(bytes, (gssize)size) : 0;

	if (!g_unichar_validate(character)) {
		g_string_append_printf(out, "\\\\x%02x", (unsigned char)*bytes);
		return 1;
	}
	if (character == '"' || character == '\\' || character == '\n')
		format__bytes(out, (char[]){ '\\', character == '\n' ? 'n' : *bytes }, 2);
	else if (character <= 0xffff && !g_unichar_isprint(character))
		g_string_append_printf(out, "\\u%04x", character);
	else
		g_string_append_unichar(out, character);
	return (size_t)(g_utf8_next_char(bytes) - bytes);
}

static void quote(GString *out, const char *bytes, size_t size,
		  size_t (*escape)(GString *, const char *, size_t))
{
	g_string_append_c(out, '"');
	for (size_t at = 0; at < size;) {
		const size_t plain = plain_length(bytes + at, size - at);

		format__bytes(out, bytes + at, plain);
		at += plain;
		if (at < size)
			at += escape(out, bytes + at, size - at);
	}
	g_string_append_c(out, '"');
}

void format__quoted(GString *out, const char *bytes, size_t size)
{
	quote(out, bytes, size, escape_for_c);
}

void format__json_bytes(GString *out, const char *bytes, size_t size)
{
	quote(out, bytes, size, escape_for_json);
}

void format__json(GString *out, const char *text)
{
	format__json_bytes(out, text, strlen(text));
}

size_t format__width(const char *text, size_t size)
{
	size_t width = 0;

	while (width < size && !(text[width] & 0x80))
		width++;
	for (const char *at = text + width; at < text + size; at = g_utf8_next_char(at)) {
		const gunichar character = *at & 0x80 ? g_utf8_get_char(at) : 0;

		width += !character			    ? 1
			 : g_unichar_iszerowidth(character) ? 0
							    : 1 + g_unichar_iswide(character);
	}
	return width;
}
