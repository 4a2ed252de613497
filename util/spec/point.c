/* [[GROUP:]EVENT=]POINT: the first word of a definition. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "util/base/glob.h"
#include "util/base/text.h"
#include "util/spec/name.h"

static bool ends_point(char c)
{
	return !c || g_ascii_isspace(c);
}

static bool ends_suffix(char c)
{
	return ends_point(c) || strchr(":;+@%", c);
}

static struct error *check_name(const char *name, const char *what)
{
	if (!text__is_identifier(name))
		return semantic_error("%s is bad for %s name -it must follow C symbol-naming rule.",
				      *name ? name : "An empty text", what);
	return NULL;
}

/* Whether the = between @before and @after belongs to a name such as K::operator!=. */
static bool ends_in_operator(const char *before, char after)
{
	const char *colon = strrchr(before, ':'), *last = colon ? colon + 1 : before;

	return g_str_has_prefix(last, "operator") &&
	       (!strcmp(last, "operator") || !text__is_identifier(last)) &&
	       !g_ascii_isalnum(after) && after != '_';
}

static struct error *parse_event_name(struct arena *arena, const char **at, struct spec *spec)
{
	const size_t length = strcspn(*at, "=;@+%<>({[\\'\" \t\r\n");
	char *name, *colon;

	if ((*at)[length] != '=')
		return NULL;
	name = arena__adopt(arena, g_strndup(*at, length));
	if (ends_in_operator(name, (*at)[length + 1]))
		return NULL;
	*at += length + 1;
	colon = strchr(name, ':');
	if (colon) {
		*colon = '\0';
		spec->group = name;
		TRY(check_name(spec->group, "group"));
	}
	spec->event = colon ? colon + 1 : name;
	return check_name(spec->event, "event");
}

static bool is_marker(const char *text)
{
	const char *colon = text + strcspn(text, ":;@+% \t");

	return *text == '%' || (g_str_has_prefix(text, "sdt_") && *colon == ':' &&
				colon[1] != ':' && !g_ascii_isdigit(colon[1]));
}

static struct error *parse_marker(struct arena *arena, const char **at, struct point *point)
{
	point->kind = POINT_MARKER;
	*at += **at == '%';
	TRY(name__scan(arena, at, &point->name));
	if (**at == ':') {
		point->provider = point->name + (g_str_has_prefix(point->name, "sdt_") ? 4 : 0);
		++*at;
		TRY(name__scan(arena, at, &point->name));
	}
	if (**at == '@') {
		++*at;
		TRY(name__scan_path(arena, at, &point->file));
	}
	if (!*point->name || !ends_point(**at) || (point->file && !*point->file))
		return semantic_error("A marker is written %%[sdt_PROVIDER:]NAME[@FILE].");
	return NULL;
}

static struct error *parse_line(const char **at, struct point *point)
{
	uint64_t line;

	if (**at == '*' && ends_suffix((*at)[1])) {
		++*at;
		point->last_line = INT_MAX;
		return NULL;
	}
	if (!number__scan(at, INT_MAX, &line) || !ends_suffix(**at))
		return semantic_error(
			"There is non-digit char in line number, or it is too large.");
	point->line = (unsigned int)line;
	return NULL;
}

static struct error *parse_offset(const char **at, struct point *point)
{
	uint64_t offset;

	if (!number__scan(at, UINT64_MAX - point->offset, &offset) || !ends_suffix(**at))
		return semantic_error(
			"There is non-digit character in offset, or it is too large. A + in a path is written \\+.");
	point->offset += offset;
	return NULL;
}

static struct error *parse_return(const char **at, struct point *point)
{
	const size_t length = strcspn(*at, ":;+@% \t\r\n");

	if (length != strlen("return") || !g_str_has_prefix(*at, "return"))
		return semantic_error("%%%.*s is not supported. Only %%return is.", (int)length,
				      *at);
	*at += length;
	point->is_return = true;
	return NULL;
}

static struct error *parse_pattern(struct arena *arena, const char **at, struct point *point)
{
	const char *start = *at;

	while (!ends_point(**at))
		*at += **at == '\\' && (*at)[1] ? 2 : 1;
	if (*at == start)
		return semantic_error("A lazy pattern must follow the semicolon.");
	point->pattern = arena__adopt(arena, g_strndup(start, (size_t)(*at - start)));
	return NULL;
}

/* Tells GLIBC_2.2.5 and GLIBC_PRIVATE from t.c, src/t and vector. */
static bool is_version(const char *text)
{
	const char *dot = strrchr(text, '.');

	if (strchr(text, '/'))
		return false;
	return dot ? g_ascii_isdigit(dot[1]) : g_ascii_isupper(*text);
}

/* What follows an @ is a source file, or a symbol's version. */
static struct error *parse_file(struct arena *arena, const char **at, struct point *point)
{
	const bool is_default_version = **at == '@';
	const char *text;

	*at += is_default_version;
	TRY(name__scan_path(arena, at, &text));
	if (!*text)
		return semantic_error("A source file or a symbol version must follow the @.");
	if (point->name && (is_default_version || is_version(text))) {
		g_autofree char *version = glob__escape(text);

		point->name = arena__printf(arena, "%s%s%s", point->name,
					    is_default_version ? "@@" : "@", version);
		return NULL;
	}
	if (point->file)
		return semantic_error("SRC@SRC is not allowed.");
	point->file = text;
	return NULL;
}

static struct error *parse_suffix(struct arena *arena, const char **at, struct point *point)
{
	switch (*(*at)++) {
	case ':':
		return parse_line(at, point);
	case '+':
		return parse_offset(at, point);
	case '%':
		return parse_return(at, point);
	case ';':
		return parse_pattern(arena, at, point);
	default:
		return parse_file(arena, at, point);
	}
}

/* Takes SRC if a line or a pattern follows it. */
static bool parse_source(struct arena *arena, const char **at, struct point *point)
{
	const char *end = *at, *path = NULL;
	struct error *err;

	if (!strpbrk(*at, ":;"))
		return false;
	err = name__scan_path(arena, &end, &path);
	if (error__dismiss(&err, ERROR_SPEC) || (*end != ':' && *end != ';') || end[1] == ':' ||
	    !name__is_source(path))
		return false;
	*point = (struct point){ .kind = POINT_SOURCE, .file = path };
	*at = end;
	return true;
}

/* Parses what stands before the suffixes. */
static struct error *parse_head(struct arena *arena, const char **at, struct point *point)
{
	if (g_str_has_prefix(*at, "0x") && !parse_source(arena, at, point)) {
		point->kind = POINT_ADDRESS;
		if (!number__scan(at, UINT64_MAX, &point->offset) || !ends_suffix(**at))
			return semantic_error("Invalid absolute address.");
	} else if (**at == '@') {
		point->kind = POINT_SOURCE;
	} else if (!point->file && !parse_source(arena, at, point)) {
		TRY(name__scan(arena, at, &point->name));
		if (!*point->name)
			return semantic_error(
				"A probe point needs a function, a file or an address.");
	}
	return NULL;
}

static struct error *check_suffixes(const struct point *point)
{
	const bool has_offset = point->offset && point->kind != POINT_ADDRESS;
	const bool has_line = point->line || point->last_line;

	if (point->line && point->last_line)
		return semantic_error("Give either a line number or * for each line.");
	if (point->pattern && has_line)
		return semantic_error("Lazy pattern can't be used with line number.");
	if (point->pattern && has_offset)
		return semantic_error("Lazy pattern can't be used with offset.");
	if (has_line && has_offset)
		return semantic_error("Offset can't be used with line number.");
	if (point->kind == POINT_SOURCE && !point__names_lines(point))
		return semantic_error("File always requires line number or lazy pattern.");
	if (point->is_return && (has_offset || point__names_lines(point)))
		return semantic_error("Offset/Line/Lazy pattern can't be used with return probe.");
	if (point->kind == POINT_ADDRESS && (point__names_lines(point) || point->file))
		return semantic_error("An address takes no file, line or lazy pattern.");
	return NULL;
}

/* bpftrace and bcc put the kind of probe first. */
static const char *skip_probe_kind(const char *text, bool *is_return, bool *is_tracepoint)
{
	static const char *const entries[] = { "k", "kprobe", "kfunc", "fentry",
					       "u", "uprobe", "p",     NULL };
	static const char *const returns[] = { "kr", "kretprobe", "kretfunc", "fexit",
					       "ur", "uretprobe", "r",	      NULL };
	g_autofree char *kind = g_strndup(text, strcspn(text, ":"));

	*is_return = g_strv_contains(returns, kind);
	*is_tracepoint = !strcmp(kind, "t") || !strcmp(kind, "tracepoint");
	return *is_return || *is_tracepoint || g_strv_contains(entries, kind)
		       ? text + strlen(kind) + 1
		       : text;
}

/* For OWNER:NAME, as other tools write a tracepoint, or a function of a module or a program. */
static struct error *advise_on_colon(const char *at)
{
	g_autofree char *text = g_strndup(at, strcspn(at, " \t\r\n"));
	bool is_return, is_tracepoint;
	const char *rest = skip_probe_kind(text, &is_return, &is_tracepoint);
	const char *colon = strchr(rest, ':');
	g_autofree char *owner = colon ? g_strndup(rest, colon - rest) : NULL;
	g_autofree char *name =
		g_strconcat(colon ? colon + 1 : rest, is_return ? "%return" : "", NULL);
	g_autofree char *point = strpbrk(name, "*?[(<") ? g_shell_quote(name) : g_strdup(name);
	struct error *err = semantic_error("%s is not a probe point.", text);

	if (!owner || !strcmp(owner, "vmlinux"))
		return error__hint(err, "For that function of the kernel, use: -a %s", point);
	if (is_tracepoint || !strcmp(owner, "syscalls"))
		return error__hint(err,
				   "A tracepoint needs no probe. To follow it, use: -e %s:%s -t",
				   owner, point);
	if (strpbrk(owner, "/.") || (rest != text && *text == 'u') || !strcmp(owner, "libc"))
		return error__hint(err, "For a function of that file, use: -x %s -a %s", owner,
				   point);
	if (rest == text)
		err = error__hint(err, "If it is a tracepoint, use: -e %s:%s -t", owner, point);
	return error__hint(
		err,
		"If %s is a module, use: -m %s -a %s\nIf it is a program or a library, use: -x %s -a %s",
		owner, owner, point, owner, point);
}

/* Whether @at, just past the head of @point, has a colon and a name where a line would be. */
static bool has_name_after_colon(const struct point *point, const char *at)
{
	const char *base = point->file ? strrchr(point->file, '/') ?: point->file : "";
	const bool is_source = strchr(base, '.') && !strstr(base, ".so");

	return point->kind != POINT_ADDRESS && !is_source && *at == ':' &&
	       !(at[1] == '*' && ends_suffix(at[2])) &&
	       (g_ascii_isalpha(at[1]) || (at[1] && strchr("_*/.", at[1])));
}

static struct error *parse_place(struct arena *arena, const char **at, struct point *point)
{
	const char *start = *at;

	TRY(parse_head(arena, at, point));
	if (has_name_after_colon(point, *at))
		return advise_on_colon(start);
	while (!ends_point(**at))
		TRY(parse_suffix(arena, at, point));
	return check_suffixes(point);
}

const char *source_path__shorten(const char *path)
{
	enum {
		LONGEST = 30
	};
	const size_t length = strlen(path);
	const char *slash;

	if (length <= LONGEST)
		return path;
	path += length - LONGEST;
	slash = strchr(path, '/');
	return slash ? slash + 1 : path;
}

static const char *echo_of(struct arena *arena, const struct point *point)
{
	g_autofree char *name = NULL;
	GString *echo;

	if (point->kind == POINT_MARKER)
		return arena__printf(arena, "%%%s", point->name);
	if (point->kind == POINT_ADDRESS || point->last_line || !strpbrk(point->text, ":;+@"))
		return point->text;
	name = glob__unescape(point->name ?: "");
	echo = g_string_new(name);
	if (point->offset)
		g_string_append_printf(echo, "+%" PRIu64, point->offset);
	if (point->name && point->line)
		g_string_append_printf(echo, ":%u", point->line);
	if (point->is_return)
		g_string_append(echo, "%return");
	if (point->file)
		g_string_append_printf(echo, "@%s", source_path__shorten(point->file));
	if (!point->name && point->line)
		g_string_append_printf(echo, ":%u", point->line);
	return arena__adopt(arena, g_string_free(echo, false));
}

struct error *point__parse(struct arena *arena, const char **at, struct spec *spec)
{
	const char *start;

	TRY(parse_event_name(arena, at, spec));
	start = *at;
	if (!is_marker(start))
		TRY(parse_place(arena, at, &spec->point));
	else if (spec->event)
		return semantic_error("A marker keeps its own name, so it takes no EVENT=.");
	else
		TRY(parse_marker(arena, at, &spec->point));
	spec->point.text = arena__adopt(arena, g_strndup(start, (size_t)(*at - start)));
	spec->point.echo = echo_of(arena, &spec->point);
	return NULL;
}
