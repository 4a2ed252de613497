#include "util/base/source_path.h"

#include <fnmatch.h>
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

const char *source_path__last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *source_path__join(const char *folder, const char *path)
{
	return folder && *path != '/' ? g_build_filename(folder, path, NULL) : g_strdup(path);
}

bool source_path__matches(const char *folder, const char *path, const char *suffix)
{
	g_autofree char *joined = NULL, *tidied = NULL, *glob = NULL;
	const bool is_glob = strpbrk(suffix, "*?");

	if (!is_glob && !g_str_has_suffix(path, source_path__last_part(suffix)))
		return false;
	joined = source_path__join(folder, path);
	tidied = g_canonicalize_filename(joined, "/");
	if (is_glob) {
		glob = g_strconcat(*suffix == '/' ? "" : "*/", without_dots(suffix), NULL);
		return !fnmatch(glob, tidied, 0);
	}
	return g_str_has_suffix(joined, suffix) ||
	       g_str_has_suffix(tidied, suffix + (g_str_has_prefix(suffix, "./") ? 1 : 0));
}
