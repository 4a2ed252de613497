#include "util/resolve/dwarf/path.h"

#include <string.h>

#include "util/target/debug.h"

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

char *source_path__join(const char *folder, const char *path)
{
	return folder && *path != '/' ? g_build_filename(folder, path, NULL) : g_strdup(path);
}

bool source_path__matches_in(const char *folder, const char *path, const char *suffix)
{
	g_autofree char *full = NULL;
	g_autofree char *plain = NULL;

	if (source_path__matches(path, suffix))
		return true;
	if (!strchr(suffix, '/'))
		return false;
	full = source_path__join(folder, path);
	plain = g_canonicalize_filename(full, "/");
	return source_path__matches(full, suffix) ||
	       source_path__matches(plain, without_dots(suffix));
}
