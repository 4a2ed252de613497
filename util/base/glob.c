#include "util/base/glob.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

bool glob__match(const char *glob, const char *text)
{
	/* Most texts differ at once, and fnmatch() is slow to start. */
	if (g_ascii_isalnum(*glob) && *glob != *text)
		return false;
	return fnmatch(glob, text, 0) == 0;
}

static bool is_wildcard(char character)
{
	return character == '*' || character == '?' || character == '[';
}

static const char *skip_literal(const char *glob)
{
	for (; *glob && !is_wildcard(*glob); glob++)
		glob += *glob == '\\' && glob[1];
	return glob;
}

static char *unescape(const char *glob, const char *end)
{
	char *text = g_malloc((size_t)(end - glob) + 1), *at = text;

	for (; glob < end; glob++) {
		glob += *glob == '\\' && glob[1];
		*at++ = *glob;
	}
	*at = '\0';
	return text;
}

bool glob__is_wild(const char *glob)
{
	return *skip_literal(glob);
}

char *glob__take_literal(const char **glob)
{
	const char *start = *glob;

	*glob = skip_literal(start);
	return unescape(start, *glob);
}

char *glob__unescape(const char *glob)
{
	return unescape(glob, glob + strlen(glob));
}

char *glob__escape(const char *text)
{
	GString *glob = g_string_new(NULL);

	for (; *text; text++) {
		if (is_wildcard(*text) || *text == '\\')
			g_string_append_c(glob, '\\');
		g_string_append_c(glob, *text);
	}
	return g_string_free(glob, false);
}
