#include "util/resolve/dwarf/path.h"

#include <glib.h>
#include <string.h>

static const char *without_dots(const char *path)
{
	while (g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}

static bool ends_with_path(const char *path, const char *tail)
{
	const size_t length = strlen(path), tail_length = strlen(tail);

	return g_str_has_suffix(path, tail) &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

bool source_path__same(const char *a, const char *b)
{
	if (a == b || !a || !b)
		return a == b;
	return ends_with_path(a, without_dots(b)) || ends_with_path(b, without_dots(a));
}
