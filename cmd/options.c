/* Splits the command line into options, in all the forms that perf takes. */
#include <string.h>

#include "cmd/option_rules.h"
#include "cmd/terminal.h"
#include "util/base/array.h"
#include "util/base/suggest.h"

struct match {
	const struct option_entry *entry;
	bool negated;
	int rank; /* 3 for the whole name, 2 for part of one of perf's, 1 for part of another */
};

static const struct option_entry *find_letter(char letter)
{
	for (const struct option_entry *entry = option_table; entry->name; entry++)
		if (entry->letter == letter)
			return entry;
	return NULL;
}

static int rank_of(const struct option_entry *entry, const char *text)
{
	const size_t length = strlen(text);

	if (!length || strncmp(entry->name, text, length))
		return 0;
	return entry->name[length] ? 1 + entry->is_perfs : 3;
}

static struct match match_of(const struct option_entry *entry, const char *name)
{
	const int rank = rank_of(entry, name);

	/* --no-inlines is an option of its own. */
	if (rank || !g_str_has_prefix(name, "no-") || !option_entry__is_negatable(entry) ||
	    !strcmp(entry->name, "inlines"))
		return (struct match){ entry, false, rank };
	return (struct match){ entry, true, rank_of(entry, name + 3) };
}

static struct error *unknown_option(const char *name)
{
	g_autofree char *wanted = g_strconcat("--", name, NULL);
	autofree(suggestions) suggestions = suggestions__new(wanted);

	for (const struct option_entry *entry = option_table; entry->name; entry++) {
		g_autofree char *known = g_strconcat("--", entry->name, NULL);

		suggestions__offer(suggestions, known);
	}
	return suggestions__hint(suggestions,
				 error__new(ERROR_USAGE, "  Error: unknown option `%s'", name));
}

/* With no such option, *@ret has no entry. */
static struct error *find_name(const char *name, struct match *ret)
{
	struct match rival = { 0 };

	*ret = rival;
	for (const struct option_entry *entry = option_table; entry->name; entry++) {
		const struct match match = match_of(entry, name);

		if (match.rank > ret->rank)
			*ret = match;
		else if (match.rank == ret->rank)
			rival = match;
	}
	if (rival.entry && ret->entry && rival.rank == ret->rank)
		return error__new(ERROR_USAGE,
				  " Error: Ambiguous option: %s (could be --%s or --%s)", name,
				  ret->entry->name, rival.entry->name);
	return NULL;
}

/* Applies the option in hand. @value is what was joined to it, or NULL. */
static struct error *apply(struct option_parser *parser, const char *value, bool is_long,
			   char *const **words)
{
	const struct option_entry *entry = parser->entry;
	const bool is_optional = entry->value && entry->value[0] == '[';
	const char *next = **words;

	if (value && !entry->value)
		return error__new(ERROR_USAGE, " Error: option `%s' takes no value", entry->name);
	if (!value && entry->value && next && !(is_optional && next[0] == '-'))
		value = *(*words)++;
	if (!value && entry->value && !is_optional)
		return is_long ? error__new(ERROR_USAGE, " Error: option `%s' requires a value",
					    entry->name)
			       : error__new(ERROR_USAGE, " Error: switch `%c' requires a value",
					    entry->letter);
	parser->options->wants_usage = entry->action == ACTION_HELP && !is_long;
	TRY(option_parser__note_choice(parser));
	return entry->take ? entry->take(parser, value) : NULL;
}

static struct error *parse_long(struct option_parser *parser, const char *word, char *const **words)
{
	const char *equals = strchrnul(word, '=');
	g_autofree char *name = g_strndup(word, (size_t)(equals - word));
	struct match match;

	TRY(find_name(name, &match));
	if (!match.entry)
		return unknown_option(name);
	parser->entry = match.entry;
	parser->negated = match.negated;
	return apply(parser, *equals ? equals + 1 : NULL, true, words);
}

static struct error *parse_letters(struct option_parser *parser, const char *letters,
				   char *const **words)
{
	for (; *letters; letters++) {
		parser->entry = find_letter(*letters);
		parser->negated = false;
		if (!parser->entry)
			return error__new(ERROR_USAGE, "  Error: unknown switch `%c'", *letters);
		if (parser->entry->value)
			return apply(parser, letters[1] ? letters + 1 : NULL, false, words);
		TRY(apply(parser, NULL, false, words));
	}
	return NULL;
}

/* perf takes all after a bare definition for its arguments. No argument looks like these. */
static bool resumes_options(const char *word)
{
	const struct option_entry *entry = word[0] == '-' && word[1] ? find_letter(word[1]) : NULL;

	return g_str_has_prefix(word, "--") || (entry && !entry->is_perfs);
}

/* Joins bare words into one definition. A first word that is an absolute path is the target. */
static struct error *parse_bare(struct option_parser *parser, char *const **words)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *first = **words;
	struct error *err;

	if (!strcmp(first, "-"))
		return error__new(ERROR_USAGE, "  Error: '-' is not supported.");
	if (parser->command && parser->command->action != ACTION_ADD)
		return error__new(ERROR_USAGE, "  Error: another command except --add is set.");
	parser->command = find_letter('a');
	if (first[0] == '/' && !parser->options->target.name)
		option_parser__set_target(
			parser, g_str_has_suffix(first, ".ko") ? TARGET_MODULE : TARGET_BINARY,
			first);
	else
		g_string_append(text, first);
	for (++*words; **words && !resumes_options(**words); ++*words)
		g_string_append_printf(text, "%s%s", text->len ? " " : "", **words);
	err = option_parser__add_spec(parser, text->str);
	return err ? error__hint(err, "  Error: Command Parse Error.") : NULL;
}

static struct error *parse_option(struct option_parser *parser, char *const **words)
{
	const char *word = *(*words)++;
	struct error *err = word[1] == '-' ? parse_long(parser, word + 2, words)
					   : parse_letters(parser, word + 1, words);

	if (err)
		err->kind = ERROR_USAGE;
	return err;
}

static struct error *parse_words(struct option_parser *parser, char *const *words)
{
	while (*words && parser->options->action != ACTION_HELP) {
		if (!strcmp(*words, "--")) {
			if (*++words && !parser->live && !parser->options->specs->len)
				TRY(parse_bare(parser, &words));
			parser->options->command = *words ? words : NULL;
			break;
		}
		if ((*words)[0] == '-' && (*words)[1])
			TRY(parse_option(parser, &words));
		else
			TRY(parse_bare(parser, &words));
	}
	return NULL;
}

struct options *options__new(void)
{
	struct options *options = g_new(struct options, 1);

	*options = (struct options){
		.arena = arena__new(),
		.specs = array__new(struct spec),
		.target.is_implied = true,
		.log = { LOG_LEVEL_NOTE, terminal__message },
		.target_options.log = &options->log,
		.resolve_options = { .log = &options->log },
		.demangle = true,
		.by = g_ptr_array_new(),
		.events = g_ptr_array_new(),
		.settings = g_ptr_array_new(),
		.pids = array__new(pid_t),
	};
	options->spans = arena__array(options->arena, struct span_option);
	return options;
}

void options__free(struct options *options)
{
	if (!options)
		return;
	g_array_unref(options->specs);
	g_ptr_array_unref(options->by);
	g_ptr_array_unref(options->events);
	g_ptr_array_unref(options->settings);
	g_array_unref(options->pids);
	arena__free(options->arena);
	g_free(options);
}

struct error *options__parse(struct options *options, char *const *words)
{
	struct option_parser parser = { .options = options };

	TRY(parse_words(&parser, words));
	return options->action == ACTION_HELP ? NULL : option_parser__finish(&parser);
}
