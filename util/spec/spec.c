/* A whole definition: a point, then arguments, parted by white space. And how to spell one. */
#include <string.h>

#include "util/base/glob.h"
#include "util/spec/name.h"

static const char white_space[] = " \t\n\v\f\r";

struct error *spec__check_text(const char *text)
{
	if (strnlen(text, SPEC_LENGTH_LIMIT + 1) > SPEC_LENGTH_LIMIT)
		return error__new(ERROR_TOO_BIG, "A definition can have %d bytes at most.",
				  SPEC_LENGTH_LIMIT);
	for (; *text; text++)
		if (g_ascii_iscntrl(*text) && !g_ascii_isspace(*text))
			return semantic_error("The control character 0x%02x has no meaning here.",
					      *text);
	return NULL;
}

/* One of @ends does not end a word within brackets, unless they are never closed. */
static size_t word_length(const char *word, const char *ends)
{
	const char *at = word;
	int depth = 0;

	for (; *at && (depth > 0 || !strchr(ends, *at)); at++) {
		if (*at == '"' && depth <= 0)
			return (size_t)(at - word) + strcspn(at, ends);
		depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
	}
	return depth > 0 ? strcspn(word, ends) : (size_t)(at - word);
}

size_t spec__item_length(const char *list)
{
	return word_length(list, ",");
}

static struct error *parse_args(struct arena *arena, const char *at, struct spec *spec)
{
	struct arg_spec args[SPEC_ARG_LIMIT];

	while (*(at += strspn(at, white_space))) {
		const size_t length = word_length(at, white_space);

		if (spec->arg_count == SPEC_ARG_LIMIT)
			return error__new(ERROR_TOO_BIG,
					  "Semantic error :Too many probe arguments: %d at most.",
					  SPEC_ARG_LIMIT);
		TRY(arg_spec__parse(arena, arena__adopt(arena, g_strndup(at, length)),
				    &args[spec->arg_count++]));
		at += length;
	}
	spec->args = arena__copy(arena, args, spec->arg_count * sizeof(*args));
	return NULL;
}

struct error *spec__parse(struct arena *arena, const char *text, const struct target_spec *target,
			  struct spec *ret)
{
	const char *at = text + strspn(text, white_space);

	TRY(spec__check_text(text));
	*ret = (struct spec){ .text = arena__strdup(arena, text), .target = *target };
	TRY(point__parse(arena, &at, ret));
	return parse_args(arena, at, ret);
}

struct error *specs__add(struct arena *arena, const char *text, const char *origin,
			 const struct target_spec *target, GArray *specs)
{
	struct spec spec;

	if (specs->len >= SPEC_COUNT_LIMIT)
		return error__new(ERROR_TOO_BIG, "A command can have %d definitions at most.",
				  SPEC_COUNT_LIMIT);
	TRY(spec__parse(arena, text, target, &spec));
	spec.origin = origin;
	g_array_append_val(specs, spec);
	return NULL;
}

bool point__is_tracepoint(const char *text)
{
	const char *colon = text + strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-*?");

	return *colon == ':' && colon > text && !g_str_has_prefix(text, "sdt_") &&
	       (g_ascii_isalpha(colon[1]) || (colon[1] && strchr("_*?", colon[1])));
}

static struct error *parse_event(struct arena *arena, const char *text, struct spec *spec)
{
	const size_t length = strcspn(text, white_space);
	char *name = arena__adopt(arena, g_strndup(text, length));

	*spec = (struct spec){ .text = text, .target.kind = TARGET_KERNEL };
	if (strchr(name, '='))
		spec->event = strsep(&name, "=");
	spec->point = (struct point){ POINT_TRACEPOINT, name, name, .echo = name };
	return parse_args(arena, text + length, spec);
}

struct error *specs__add_events(struct arena *arena, const char *text, GArray *specs)
{
	TRY(spec__check_text(text));
	do {
		const size_t length = spec__item_length(text);
		struct spec spec;

		TRY(parse_event(arena, g_strstrip(arena__adopt(arena, g_strndup(text, length))),
				&spec));
		g_array_append_val(specs, spec);
		text += length;
	} while (*text++);
	return NULL;
}

/* Whether @name, as a whole definition, means the function of that name and nothing more. */
static bool is_read_back(const char *name)
{
	const char *text = name;
	autofree(arena) arena = arena__new();
	g_autofree char *glob = glob__escape(name);
	struct spec spec = { 0 };
	struct error *err = point__parse(arena, &text, &spec);
	const bool is_same = !err && !*text && spec.point.kind == POINT_FUNCTION &&
			     !strcmp(spec.point.name, glob);

	error__free(err);
	return is_same;
}

/* Most names are identifiers, perhaps qualified, and need not be parsed to be sure. */
static bool is_plain(const char *name)
{
	if (name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.~:")])
		return false;
	for (const char *colon = name; (colon = strchr(colon, ':')); colon += 2)
		if (colon[1] != ':')
			return false;
	return *name != '0' && *name != ':';
}

void spec__append_function(GString *out, const char *name)
{
	if (is_plain(name) || (!strchr(name, '\\') && is_read_back(name))) {
		g_string_append(out, name);
		return;
	}
	g_string_append_c(out, '"');
	for (; *name; name++) {
		if (*name == '"' || *name == '\\')
			g_string_append_c(out, '\\');
		g_string_append_c(out, *name);
	}
	g_string_append_c(out, '"');
}
