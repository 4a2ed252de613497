#include "util/base/glob.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

bool glob__match(const char *glob, const char *text)
{
	return fnmatch(glob, text, 0) == 0;
}

bool glob__is_wild(const char *glob)
{
	for (; *glob; glob++) {
		if (*glob == '\\' && glob[1])
			glob++;
		else if (strchr("*?[", *glob))
			return true;
	}
	return false;
}

char *glob__unescape(const char *glob)
{
	GString *text = g_string_new(NULL);

	for (; *glob; glob++) {
		if (*glob == '\\' && glob[1])
			glob++;
		g_string_append_c(text, *glob);
	}
	return g_string_free(text, false);
}

char *glob__escape(const char *text)
{
	GString *glob = g_string_new(NULL);

	for (; *text; text++) {
		if (strchr("*?[\\", *text))
			g_string_append_c(glob, '\\');
		g_string_append_c(glob, *text);
	}
	return g_string_free(glob, false);
}
