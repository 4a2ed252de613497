#include "util/bpf/object/section.h"

#include <string.h>

#define DEFAULT_GROUP "perf_bpf_probe"
#define TERMS_HINT "The terms are exec=PATH, module=NAME, inlines=yes|no and force=yes|no."

/* As in perf, a word goes by its start. */
static struct error *parse_bool(const char *key, const char *value, bool *ret)
{
	g_autofree char *word = g_ascii_strdown(value, -1);

	*ret = *word == 'y' || *word == '1' || *word == 't' || g_str_has_prefix(word, "on");
	if (*ret || *word == 'n' || *word == '0' || *word == 'f' || g_str_has_prefix(word, "of"))
		return NULL;
	return error__new(ERROR_SPEC, "%s takes yes or no, not '%s'.", key, value);
}

/* An unknown key is an ERROR_ABSENT. */
static struct error *section__take_term(struct program_section *section, struct arena *arena,
					char *term)
{
	char *value = strchr(term, '=');
	const char *key;
	bool flag;

	if (!value)
		return error__new(ERROR_ABSENT, "'%s' is not KEY=VALUE.\n" TERMS_HINT, term);
	*value = '\0';
	key = g_strstrip(term);
	value = g_strstrip(value + 1);
	if (!strcmp(key, "exec") || !strcmp(key, "module")) {
		section->spec.target.kind = *key == 'e' ? TARGET_BINARY : TARGET_MODULE;
		section->spec.target.name = arena__strdup(arena, value);
		return *value ? NULL : error__new(ERROR_SPEC, "%s needs a value.", key);
	}
	if (!strcmp(key, "force"))
		return parse_bool(key, value, &section->force);
	if (strcmp(key, "inlines") != 0)
		return error__new(ERROR_ABSENT, "There is no term '%s'.\n" TERMS_HINT, key);
	TRY(parse_bool(key, value, &flag));
	section->inlines = flag ? INLINES_ALL : INLINES_NONE;
	return NULL;
}

/* A `;` after anything but a known term belongs to the definition, as in FUNC;PATTERN. */
static struct error *section__take_terms(struct program_section *section, struct arena *arena)
{
	for (size_t length; length = strcspn(section->text, ";\n"), section->text[length];) {
		g_autofree char *term = g_strndup(section->text, length);
		struct error *err = section__take_term(section, arena, term);

		if (section->text[length] == ';' && error__dismiss(&err, ERROR_ABSENT))
			return NULL;
		TRY(err);
		section->text += length + 1;
		section->text += strspn(section->text, " \t\n");
	}
	return NULL;
}

/* FUNC:12 and FILE.c:12 are definitions. */
static bool is_tracepoint(const char *text)
{
	return g_regex_match_simple("^[\\w*?-]+:(?!\\d+$)[\\w*?]+$", text, G_REGEX_RAW, 0);
}

struct error *section__parse(struct arena *arena, const char *name,
			     const struct target_spec *target, struct program_section *ret)
{
	struct target_spec own_target;

	*ret = (struct program_section){ .text = g_strstrip(arena__strdup(arena, name)),
					 .spec.target = *target };
	TRY(section__take_terms(ret, arena));
	if (*ret->text == '!')
		ret->kind = SECTION_UNATTACHED;
	else if (is_tracepoint(ret->text))
		ret->kind = SECTION_TRACEPOINT;
	else
		ret->kind = SECTION_DEFINITION;
	if (ret->kind != SECTION_DEFINITION)
		return NULL;
	own_target = ret->spec.target;
	TRY(spec__parse(arena, ret->text, &own_target, &ret->spec));
	ret->spec.group = ret->spec.group ?: DEFAULT_GROUP;
	return NULL;
}
