/* A file of definitions, as any editor may have saved it. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "util/base/file.h"
#include "util/spec/spec.h"

enum {
	FILE_SIZE_LIMIT = 64 << 20
};

/* Windows tools write UTF-16, and mark it. */
static struct error *decode(const char *name, GString *text)
{
	g_autofree char *decoded = NULL;
	gsize size;

	if (!g_str_has_prefix(text->str, "\xff\xfe") && !g_str_has_prefix(text->str, "\xfe\xff"))
		return NULL;
	decoded = g_convert(text->str, (gssize)text->len, "UTF-8", "UTF-16", NULL, &size, NULL);
	if (!decoded)
		return error__new(ERROR_SPEC, "%s is damaged UTF-16. Save it as UTF-8.", name);
	g_string_append_len(g_string_truncate(text, 0), decoded, (gssize)size);
	return NULL;
}

/* Drops the comment and the blanks around the definition, BOMs and Unicode spaces too. */
static char *clean(char *line)
{
	static const char *const blanks[] = { "\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b" };

	for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++)
		for (char *at = line; (at = strstr(at, blanks[i]));)
			memset(at, ' ', strlen(blanks[i]));
	for (char *at = line; *at; at++) {
		if (*at == '#' && (at == line || g_ascii_isspace(at[-1]))) {
			*at = '\0';
			break;
		}
	}
	return g_strstrip(line);
}

static struct error *add_lines(struct arena *arena, const char *name, GString *text,
			       const struct target_spec *target, GArray *specs)
{
	const char *end = text->str + text->len;
	unsigned int number = 1;

	for (char *line = text->str, *next; line < end; line = next, number++) {
		char *stop = line + strcspn(line, "\r\n");
		const char *origin;
		struct error *err;

		if (!*stop && stop < end)
			return error__new(ERROR_SPEC,
					  "%s:%u: A NUL byte shows that this is not text.", name,
					  number);
		next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
		*stop = '\0';
		line = clean(line);
		if (!*line)
			continue;
		origin = arena__printf(arena, "%s:%u", name, number);
		err = specs__add(arena, line, origin, target, specs);
		if (err)
			return error__prefix(err, "%s: ", origin);
	}
	return NULL;
}

struct error *specs__read(struct arena *arena, const char *path, const struct target_spec *target,
			  GArray *specs)
{
	const bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "<stdin>" : path;
	autoclose int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	g_autoptr(GString) text = g_string_new(NULL);

	if (fd < 0)
		return error__system(errno, "Failed to open %s", name);
	TRY(fd__read_all(fd, name, FILE_SIZE_LIMIT, text));
	TRY(decode(name, text));
	return add_lines(arena, name, text, target, specs);
}
