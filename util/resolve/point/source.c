#include "util/resolve/point/source.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/dwarf/rows.h"

/* Tries @root with all of @path, and then with fewer and fewer of its leading folders. */
static char *find_under(const char *root, const char *path)
{
	for (; path; path = strchr(path + 1, '/')) {
		g_autofree char *candidate = g_build_filename(root, path, NULL);

		if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&candidate);
		if (!*path)
			break;
	}
	return NULL;
}

static char *find_file(struct resolver *resolver, const char *path, bool may_download)
{
	const char *root = resolver->options->source_root;

	if (root)
		return find_under(root, path);
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_strdup(path);
	return may_download ? target__fetch_source(resolver->target, path) : NULL;
}

static GArray *find_line_starts(const char *bytes, size_t size)
{
	GArray *starts = array__new(size_t);

	for (size_t at = 0; at < size;) {
		const char *end = memchr(bytes + at, '\n', size - at);

		g_array_append_val(starts, at);
		at = end ? (size_t)(end - bytes) + 1 : size;
	}
	return g_array_append_val(starts, size);
}

static struct error *read_source(struct resolver *resolver, const char *full, const char *recorded,
				 bool may_download, struct source **ret)
{
	g_autofree char *path = find_file(resolver, full, may_download)
					?: find_file(resolver, recorded, may_download);
	g_autoptr(GError) failure = NULL;
	struct source source;

	if (!path)
		return error__new(
			ERROR_NOT_FOUND,
			"Failed to find source file path.\n"
			"%s is not there. Name the root of its source tree with -s DIR, or set DEBUGINFOD_URLS.",
			full);
	if (!g_file_get_contents(path, &source.bytes, &source.size, &failure))
		return error__new(ERROR_NOT_FOUND, "%s", failure->message);
	source.starts = find_line_starts(source.bytes, source.size);
	source.path = g_steal_pointer(&path);
	*ret = g_memdup2(&source, sizeof(source));
	return NULL;
}

struct error *source__open(struct resolver *resolver, Dwarf_Die *die, const char *recorded,
			   struct source **ret)
{
	g_autofree char *full = source_path__join(die__build_folder(die), recorded);

	return read_source(resolver, full, recorded, true, ret);
}

const struct source *source__at_hand(struct resolver *resolver, Dwarf_Die *die,
				     const char *recorded)
{
	g_autofree char *full = source_path__join(die__build_folder(die), recorded);
	struct source *source = NULL;

	if (g_hash_table_lookup_extended(resolver->sources, full, NULL, (void **)&source))
		return source;
	error__free(read_source(resolver, full, recorded, false, &source));
	g_hash_table_insert(resolver->sources, arena__strdup(resolver->scratch, full), source);
	return source ? arena__own(resolver->scratch, source__free, source) : NULL;
}

void source__free(struct source *source)
{
	if (!source)
		return;
	g_free(source->path);
	g_free(source->bytes);
	g_array_unref(source->starts);
	g_free(source);
}

const char *source__line(const struct source *source, unsigned int number, size_t *length)
{
	const size_t start = g_array_index(source->starts, size_t, number - 1);
	const size_t end = g_array_index(source->starts, size_t, number);

	*length = end - start - (source->bytes[end - 1] == '\n');
	return source->bytes + start;
}

bool source__starts_token(const struct source *source, unsigned int line, unsigned int column)
{
	size_t length = 0;
	const char *text = line && line <= source__line_count(source)
				   ? source__line(source, line, &length)
				   : "";

	return column && column <= length && !g_ascii_isspace(text[column - 1]) &&
	       !(column > 1 && g_ascii_isalnum(text[column - 1]) &&
		 g_ascii_isalnum(text[column - 2]));
}

/* The end of the comment or literal that begins at @at, or NULL if none does. */
static char *skip_hidden(char *at)
{
	char *end = at + 1;

	if (*at == '/') {
		if (*end != '*')
			return *end == '/' ? strchrnul(end, '\n') : NULL;
		end = strstr(end + 1, "*/");
		return end ? end + 2 : NULL;
	}
	/* A lone quote is a lifetime of Rust, or parts the digits of a number. */
	if (*at == '\'' && *end != '\\')
		return *end && end[1] == '\'' ? end + 2 : NULL;
	while (*end && *end != *at)
		end += 1 + (*end == '\\' && end[1]);
	return *end ? end + 1 : NULL;
}

char *source__bare_text(const struct source *source)
{
	char *text = g_strdup(source->bytes);

	for (char *at = text; (at = strpbrk(at, "/\"'"));) {
		char *const end = skip_hidden(at);

		if (!end) {
			at++;
			continue;
		}
		*at = *at == '/' ? ' ' : '0';
		while (++at < end)
			*at = *at == '\n' ? '\n' : ' ';
	}
	return text;
}

static void copy_without_spaces(GString *out, const char *text, size_t length)
{
	g_string_truncate(out, 0);
	for (size_t i = 0; i < length; i++)
		if (!g_ascii_isspace(text[i]))
			g_string_append_c(out, text[i]);
}

void source__match(const struct source *source, const char *pattern, GArray *numbers)
{
	g_autoptr(GString) glob = g_string_new(NULL);
	g_autoptr(GString) line = g_string_new(NULL);

	copy_without_spaces(glob, pattern, strlen(pattern));
	for (unsigned int number = 1; number <= source__line_count(source); number++) {
		size_t length;
		const char *text = source__line(source, number, &length);

		copy_without_spaces(line, text, length);
		if (glob__match(glob->str, line->str))
			g_array_append_val(numbers, number);
	}
}
