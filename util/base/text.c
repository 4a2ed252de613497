#include "util/base/text.h"

#include <string.h>

static void append_escape(GString *out, unsigned char byte)
{
	if (byte == '\n')
		g_string_append(out, "\\n");
	else if (byte == '\t')
		g_string_append(out, "\\t");
	else if (byte == '\r')
		g_string_append(out, "\\r");
	else
		g_string_append_printf(out, "\\x%02x", byte);
}

/* Returns the length of the character at @bytes, or 0 if a terminal should not get it. */
static size_t printable_length(const char *bytes, size_t size, const char *keep)
{
	gunichar character;

	if ((unsigned char)*bytes < 0x80)
		return g_ascii_isprint(*bytes) || (*bytes && strchr(keep, *bytes));
	character = g_utf8_get_char_validated(bytes, (gssize)size);
	if (!g_unichar_validate(character) || !g_unichar_isprint(character))
		return 0;
	return (size_t)(g_utf8_next_char(bytes) - bytes);
}

void text__append_safe(GString *out, const char *bytes, size_t size, const char *keep)
{
	size_t copied = 0;

	for (size_t at = 0; at < size;) {
		const size_t length = printable_length(bytes + at, size - at, keep);

		at += length;
		if (length)
			continue;
		g_string_append_len(out, bytes + copied, (gssize)(at - copied));
		append_escape(out, (unsigned char)bytes[at]);
		copied = ++at;
	}
	g_string_append_len(out, bytes + copied, (gssize)(size - copied));
}

char *text__safe(const char *text)
{
	GString *out = g_string_new(NULL);

	text__append_safe(out, text, strlen(text), "");
	return g_string_free(out, false);
}

bool text__is_identifier(const char *text)
{
	return *text && !g_ascii_isdigit(*text) &&
	       !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}
