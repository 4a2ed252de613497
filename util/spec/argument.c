/* [NAME=]VALUE[:TYPE][@user]: a word after the point. */
#include <string.h>

#include "util/base/array.h"
#include "util/base/text.h"
#include "util/spec/name.h"

static bool starts_name(char c)
{
	return g_ascii_isalpha(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* Returns NULL if no name starts at *@at. */
static const char *scan_name(struct arena *arena, const char **at)
{
	const char *start = *at;

	if (!starts_name(*start))
		return NULL;
	while (starts_name(**at) || g_ascii_isdigit(**at) || **at == '$' ||
	       g_str_has_prefix(*at, "::"))
		*at += **at == ':' ? 2 : 1;
	return arena__adopt(arena, g_strndup(start, (size_t)(*at - start)));
}

static bool scan_index(const char **at, int64_t *ret)
{
	const bool is_negative = **at == '-';
	uint64_t number;

	*at += is_negative;
	if (!number__scan(at, INT32_MAX, &number) || **at != ']')
		return false;
	++*at;
	*ret = is_negative ? -(int64_t)number : (int64_t)number;
	return true;
}

static struct error *parse_step(struct arena *arena, const char **at, const char *word,
				struct step *step)
{
	if (**at == '[') {
		++*at;
		step->kind = STEP_INDEX;
		if (!scan_index(at, &step->index))
			return semantic_error("Array index must be a number, in %s", word);
		return NULL;
	}
	if (**at != '.' && !g_str_has_prefix(*at, "->"))
		return semantic_error(
			"Argument parse error: only ., -> or [N] can stand at %s in %s", *at, word);
	step->kind = **at == '.' ? STEP_DOT : STEP_ARROW;
	*at += step->kind == STEP_DOT ? 1 : 2;
	step->member = scan_name(arena, at);
	return step->member ? NULL : semantic_error("A member's name is missing in %s", word);
}

static struct error *parse_expression(struct arena *arena, struct arg_spec *arg)
{
	struct step steps[SPEC_STEP_LIMIT + 1] = { 0 };
	const char *at = arg->value + strspn(arg->value, "*");

	arg->stars = (unsigned int)(at - arg->value);
	arg->variable = scan_name(arena, &at);
	if (!arg->variable)
		return semantic_error("A variable must follow the * in %s", arg->text);
	while (*at && arg->step_count <= SPEC_STEP_LIMIT)
		TRY(parse_step(arena, &at, arg->text, &steps[arg->step_count++]));
	if (arg->step_count + arg->stars > SPEC_STEP_LIMIT)
		return error__new(ERROR_TOO_BIG,
				  "An argument can have %d members, indexes and stars at most.",
				  SPEC_STEP_LIMIT);
	arg->steps = arena__copy(arena, steps, arg->step_count * sizeof(*steps));
	return NULL;
}

/* Each of the next three cuts its part off the word @value. */
static struct error *cut_name(char **value, struct arg_spec *arg)
{
	char *equals = *value + strcspn(*value, "=\"");

	if (*equals != '=')
		return NULL;
	*equals = '\0';
	arg->name = *value;
	*value = equals + 1;
	if (!text__is_identifier(arg->name))
		return semantic_error("The name before the = in %s must be a C identifier.",
				      arg->text);
	return NULL;
}

static void cut_user(char *value, struct arg_spec *arg)
{
	const size_t length = strlen(value), suffix = strlen("@user");

	if (length <= suffix || !g_str_has_suffix(value, "@user"))
		return;
	value[length - suffix] = '\0';
	arg->user = true;
}

static void cut_cast(char *value, struct arg_spec *arg)
{
	char *colon = strrchr(value, ':');

	if (!colon || strchr(colon, '"') || (colon > value && colon[-1] == ':'))
		return;
	*colon = '\0';
	arg->cast = colon + 1;
}

static enum arg_kind kind_of(const char *value)
{
	if (!strcmp(value, "$params"))
		return ARG_PARAMS;
	if (!strcmp(value, "$vars"))
		return ARG_VARS;
	return starts_name(*value) || *value == '*' ? ARG_EXPRESSION : ARG_RAW;
}

struct error *arg_spec__parse(struct arena *arena, const char *word, struct arg_spec *ret)
{
	char *value = arena__strdup(arena, word);

	*ret = (struct arg_spec){ .text = word };
	if (strchr(word, '#'))
		return semantic_error("The kernel would take the # in %s for a comment.", word);
	TRY(cut_name(&value, ret));
	cut_user(value, ret);
	cut_cast(value, ret);
	cut_user(value, ret);
	if (!*value || (ret->cast && !*ret->cast))
		return semantic_error("%s is not of the form [NAME=]VALUE[:TYPE].", word);
	ret->value = value;
	ret->kind = kind_of(value);
	if ((ret->kind == ARG_PARAMS || ret->kind == ARG_VARS) && (ret->name || ret->cast))
		return semantic_error("%s stands for many arguments, so it takes no name or type.",
				      value);
	if (ret->kind == ARG_RAW)
		ret->raw = raw__parse(arena, value);
	return ret->kind == ARG_EXPRESSION ? parse_expression(arena, ret) : NULL;
}

const char *arg_spec__last_name(const struct arg_spec *arg)
{
	const char *name = arg->variable;

	for (size_t i = 0; i < arg->step_count; i++)
		name = arg->steps[i].member ?: name;
	return name;
}
