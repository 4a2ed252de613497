/* [NAME=]VALUE[:TYPE][@user][@return]: a word after the point. */
#include <stdlib.h>
#include <string.h>

#include "util/base/text.h"
#include "util/spec/name.h"

const struct cast cast__string = { "string", CAST_STRING };

static struct cast find_basic_cast(const char *name, size_t length)
{
	static const struct cast casts[] = {
		{ "char", CAST_CHAR, .size = 1 },
		{ "symbol", CAST_SYMBOL, .size = 8 },
		{ "symstr", CAST_SYMBOL, .size = 8 },
		{ "string", .kind = CAST_STRING },
		{ "ustring", CAST_STRING, .user = true },
		{ "hex", .kind = CAST_HEX },
		{ "oct", .kind = CAST_OCTAL },
		{ "ip", .kind = CAST_IP },
	};
	static const char *const widths[] = { "", "8", "16", "32", "64" };
	g_autofree char *word = g_strndup(name, length);

	for (size_t i = 0; i < G_N_ELEMENTS(casts); i++)
		if (!strcmp(word, casts[i].text))
			return casts[i];
	for (size_t i = 0; length && strchr("sux", *word) && i < G_N_ELEMENTS(widths); i++)
		if (!strcmp(word + 1, widths[i]))
			return (struct cast){ NULL, CAST_INTEGER, (1U << i) / 2, *word == 's',
					      .is_hex = *word == 'x' };
	return (struct cast){ 0 };
}

/* After the b. */
static struct cast parse_bitfield(const char *text)
{
	g_auto(GStrv) parts = g_strsplit_set(text, "@/", 0);
	g_autofree char *container =
		g_strv_length(parts) == 3 ? g_strconcat("u", parts[2], NULL) : NULL;
	struct cast cast =
		container ? find_basic_cast(container, strlen(container)) : (struct cast){ 0 };

	if (cast.kind != CAST_INTEGER ||
	    !g_ascii_string_to_unsigned(parts[0], 10, 1, 64, &cast.bit_width, NULL) ||
	    !g_ascii_string_to_unsigned(parts[1], 10, 0, 63, &cast.bit_shift, NULL) ||
	    cast.bit_shift + cast.bit_width > cast.size * 8ULL)
		return (struct cast){ 0 };
	cast.kind = CAST_BITFIELD;
	return cast;
}

const struct cast *cast__parse(struct arena *arena, const char *text)
{
	const char *bracket = strchrnul(text, '[');
	struct cast cast =
		*text == 'b' ? parse_bitfield(text + 1) : find_basic_cast(text, bracket - text);
	char *end;

	if (*bracket) {
		cast.count = strtoul(bracket + 1, &end, 0);
		cast.is_open = !strcmp(bracket, "[]");
		if (strcmp(end, "]") != 0 || (!cast.count && !cast.is_open) ||
		    (!cast.size && cast.kind != CAST_STRING))
			cast = (struct cast){ 0 };
	}
	cast.text = text;
	return arena__copy(arena, &cast, sizeof(cast));
}

/* Each of the next four cuts its part off the word @value. */
static struct error *cut_name(char **value, struct arg_spec *arg)
{
	char *equals = *value + strcspn(*value, "=\"([");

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

static bool cut_suffix(char *value, const char *suffix)
{
	const size_t length = strlen(value);

	if (length <= strlen(suffix) || !g_str_has_suffix(value, suffix))
		return false;
	value[length - strlen(suffix)] = '\0';
	return true;
}

static void cut_suffixes(char *value, struct arg_spec *arg)
{
	arg->at_return |= cut_suffix(value, "@return");
	arg->user |= cut_suffix(value, "@user");
	arg->at_return |= cut_suffix(value, "@return");
}

static void cut_cast(struct arena *arena, char *value, struct arg_spec *arg)
{
	char *colon = strrchr(value, ':');

	if (!colon || strpbrk(colon, "\"')"))
		return;
	/* It may be half of a ::, or open a slice. */
	for (const char *before = colon; before-- > value;) {
		if (*before == ':' || *before == '[')
			return;
		if (!g_ascii_isspace(*before))
			break;
	}
	*colon = '\0';
	arg->cast = cast__parse(arena, colon + 1);
}

static enum arg_kind kind_of(const char *value)
{
	if (!strcmp(value, "$params"))
		return ARG_PARAMS;
	if (!strcmp(value, "$vars"))
		return ARG_VARS;
	return expr__is_c_syntax(value) ? ARG_EXPRESSION : ARG_RAW;
}

struct error *arg_spec__parse(struct arena *arena, const char *word, struct arg_spec *ret)
{
	char *value = arena__strdup(arena, word);

	*ret = (struct arg_spec){ .text = word };
	if (strchr(word, '#'))
		return semantic_error("The kernel would take the # in %s for a comment.", word);
	TRY(cut_name(&value, ret));
	cut_suffixes(value, ret);
	cut_cast(arena, value, ret);
	cut_suffixes(value, ret);
	if (!*value || (ret->cast && !*ret->cast->text))
		return semantic_error("%s is not of the form [NAME=]VALUE[:TYPE].", word);
	ret->value = value;
	TRY(expr__parse_argument(arena, value, word, &ret->expr));
	ret->kind = kind_of(value);
	if ((ret->kind == ARG_PARAMS || ret->kind == ARG_VARS) && (ret->name || ret->cast))
		return semantic_error("%s stands for many arguments, so it takes no name or type.",
				      value);
	return NULL;
}

bool arg_spec__is_named(const struct arg_spec *arg)
{
	const char *name = arg->expr->op == EXPR_NAME ? arg->expr->text : NULL;

	/* An option's RUNNING is a constant, and its retval the result. */
	if (arg->is_implied && name && (!strpbrk(name, G_CSET_a_2_z) || !strcmp(name, "retval")) &&
	    strlen(name) > 1)
		return false;
	return arg->kind == ARG_EXPRESSION ? expr__has(arg->expr, EXPR_NAME) : arg->kind != ARG_RAW;
}

bool arg_spec__reads_numbered(const struct arg_spec *arg)
{
	return expr__has(arg->expr, EXPR_PARAMETER);
}

bool arg_spec__reads_registers(const struct arg_spec *arg)
{
	return expr__has(arg->expr, EXPR_REGISTER) || expr__has(arg->expr, EXPR_STACK_POINTER) ||
	       expr__has(arg->expr, EXPR_STACK_SLOT) || arg_spec__reads_numbered(arg);
}

const char *arg_spec__expression(const struct arg_spec *arg)
{
	const bool converts =
		arg->cast && (arg->cast->kind == CAST_INTEGER || arg->cast->kind == CAST_BITFIELD);

	if (arg->is_implied)
		return arg->text;
	if (arg->at_return)
		return arg->name || arg->cast ? NULL : arg->text;
	return converts && arg->expr->op != EXPR_RESULT ? NULL : arg->value;
}

bool arg_spec__has_steps(const struct arg_spec *arg)
{
	const struct expr *expr = arg->expr;

	while (expr->op == EXPR_DEREFERENCE)
		expr = expr->left;
	return arg->kind == ARG_EXPRESSION && expr->op != EXPR_NAME;
}

const char *arg_spec__last_name(const struct arg_spec *arg)
{
	const struct expr *expr = arg->expr;

	while (expr->op >= EXPR_INDEX && expr->op <= EXPR_ASSERTION)
		expr = expr->left;
	return expr->op == EXPR_NAME || expr->op == EXPR_DOT || expr->op == EXPR_ARROW ? expr->text
										       : NULL;
}
