/*
 * Names from C++, Rust and Go hold the very characters that set off a point's suffixes and make
 * globs. They count as part of the name inside brackets and quotes, and after `operator`.
 */
#include "util/spec/name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/glob.h"

struct name_scanner {
	const char *start, *at;
	GString *glob;
	unsigned int depth; /* of brackets */
};

static bool is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

static bool starts_with_word(const char *text, const char *word)
{
	return g_str_has_prefix(text, word) && !is_word_character(text[strlen(word)]);
}

static void take_literal(struct name_scanner *scanner, size_t length)
{
	for (; length--; scanner->at++) {
		const char c = *scanner->at;

		if (c == '*' || c == '?' || c == '[' || c == '\\')
			g_string_append_c(scanner->glob, '\\');
		g_string_append_c(scanner->glob, c);
	}
}

static void take_wildcard(struct name_scanner *scanner, size_t length)
{
	g_string_append_len(scanner->glob, scanner->at, (gssize)length);
	scanner->at += length;
}

static void take_escaped(struct name_scanner *scanner)
{
	if (scanner->at[0] == '\\' && scanner->at[1])
		scanner->at++;
	take_literal(scanner, 1);
}

static struct error *take_quoted(struct name_scanner *scanner)
{
	const char quote = *scanner->at++;

	while (*scanner->at != quote) {
		if (!*scanner->at)
			return semantic_error("The quote %c is not closed in %s", quote,
					      scanner->start);
		take_escaped(scanner);
	}
	scanner->at++;
	return NULL;
}

/* The length of the symbol that follows the word `operator`. */
static size_t operator_symbol_length(const char *text)
{
	static const char *const symbols[] = {
		" new[]", " delete[]", "<=>", "<<=", ">>=", "->*", "()", "[]", "->", "++", "--",
		"<<",	  ">>",	       "<=",  ">=",  "==",  "!=",  "&&", "||", "+=", "-=", "*=",
		"/=",	  "%=",	       "&=",  "|=",  "^=",  "+",   "*",	 "%",  "<",  ">",  "=",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
		const size_t length = strlen(symbols[i]);

		if (strncmp(text, symbols[i], length))
			continue;
		/* In operator++4 and operator%return, the last character opens a suffix. */
		if ((text[length - 1] == '+' && g_ascii_isdigit(text[length])) ||
		    g_str_has_prefix(text + length - 1, "%return"))
			return length - 1;
		/* The demangler sets template arguments apart: operator<< <int>. */
		return length + (text[length - 1] == '<' && g_str_has_prefix(text + length, " <"));
	}
	return 0;
}

/* The length of the C++ operator's name that starts here, or 0. */
static size_t operator_length(const struct name_scanner *scanner)
{
	const char *at = scanner->at, *symbol = at + strlen("operator");
	const bool is_first = at == scanner->start;
	size_t length;

	if (*at != 'o' || (!is_first && is_word_character(at[-1])) ||
	    !starts_with_word(at, "operator"))
		return 0;
	length = operator_symbol_length(symbol);
	/* A word follows in `operator new`, and in a conversion such as `K::operator bool`. */
	if (!length && *symbol == ' ')
		length = starts_with_word(symbol, " new") || starts_with_word(symbol, " delete") ||
			 (!is_first && at[-1] == ':');
	return (size_t)(symbol - at) + length;
}

/* The length of what starts here and belongs to the name, whatever its characters, or 0. */
static size_t literal_length(const struct name_scanner *scanner)
{
	const char *at = scanner->at;

	if ((at[0] == ':' && at[1] == ':') || (at[0] == '-' && at[1] == '>'))
		return 2;
	if (*at == ' ' && at > scanner->start && at[-1] == ')' && starts_with_word(at, " const"))
		return strlen(" const");
	if (*at == '[' && strchr(at, ']') &&
	    (g_str_has_prefix(at, "[abi:") || g_str_has_prefix(at, "[go.shape.") ||
	     g_str_has_prefix(at, "[...]")))
		return (size_t)(strchr(at, ']') + 1 - at);
	return operator_length(scanner);
}

/* The length of the wildcard that starts here, or 0. In brackets, only a lone * is one. */
static size_t wildcard_length(const struct name_scanner *scanner)
{
	const char *at = scanner->at;
	size_t length;

	if (scanner->depth)
		return scanner->depth == 1 && *at == '*' &&
		       (g_str_has_prefix(at - 1, "<*>") || g_str_has_prefix(at - 1, "(*)"));
	if (*at != '[')
		return *at == '*' || *at == '?';
	length = strcspn(at, "] \t:;+@%");
	return at[length] == ']' && length > 1 ? length + 1 : 0;
}

static bool ends_name(char c)
{
	return !c || g_ascii_isspace(c) || c == ':' || c == ';' || c == '+' || c == '@' || c == '%';
}

static void take_plain(struct name_scanner *scanner)
{
	const char c = *scanner->at;

	if (c == '<' || c == '(' || c == '{')
		scanner->depth++;
	else if (scanner->depth && (c == '>' || c == ')' || c == '}'))
		scanner->depth--;
	take_escaped(scanner);
}

struct error *name__scan(struct arena *arena, const char **at, const char **ret)
{
	g_autoptr(GString) glob = g_string_new(NULL);
	struct name_scanner scanner = { *at, *at, glob, 0 };
	size_t length;

	while (*scanner.at) {
		if ((length = literal_length(&scanner)))
			take_literal(&scanner, length);
		else if ((length = wildcard_length(&scanner)))
			take_wildcard(&scanner, length);
		else if (!scanner.depth && (*scanner.at == '"' || *scanner.at == '\''))
			TRY(take_quoted(&scanner));
		else if (scanner.depth || !ends_name(*scanner.at))
			take_plain(&scanner);
		else
			break;
	}
	if (scanner.depth)
		return semantic_error("A bracket is not closed in %s. Quote a name that is so.",
				      *at);
	*at = scanner.at;
	*ret = arena__strdup(arena, glob->str);
	return NULL;
}

struct error *name__scan_path(struct arena *arena, const char **at, const char **ret)
{
	g_autoptr(GString) glob = g_string_new(NULL);
	struct name_scanner scanner = { *at, *at, glob, 0 };

	/* A + that opens no number is part of the path, as in c++/12/vector. */
	while (!ends_name(*scanner.at) || (*scanner.at == '+' && !g_ascii_isdigit(scanner.at[1]))) {
		if (*scanner.at == '"' || *scanner.at == '\'')
			TRY(take_quoted(&scanner));
		else
			take_escaped(&scanner);
	}
	*at = scanner.at;
	*ret = arena__adopt(arena, glob__unescape(glob->str));
	return NULL;
}

bool name__is_source(const char *name)
{
	static const char *const extensions[] = {
		"c",   "h",    "cc",  "cpp", "cxx",   "c++", "cp",  "C",   "H",	   "hh",  "hpp",
		"hxx", "h++",  "tcc", "ipp", "tpp",   "inl", "inc", "def", "tbl",  "i",	  "ii",
		"ixx", "cppm", "rs",  "go",  "S",     "s",   "asm", "y",   "yy",   "l",	  "ll",
		"re",  "rl",   "m",   "mm",  "cu",    "cuh", "d",   "zig", "nim",  "f",	  "F",
		"f77", "f90",  "F90", "f95", "adb",   "ads", "pas", "ml",  "vala", "pyx", "xs",
		"hs",  "ad",   "in",  "txx", "swift", NULL,
	};
	const char *slash = strrchr(name, '/'), *dot = strrchr(slash ? slash : name, '.');

	if (strstr(name, "::") || strstr(name, ")."))
		return false;
	return dot ? g_strv_contains(extensions, dot + 1) : slash && !strstr(name, "operator/");
}

bool number__scan(const char **at, uint64_t max, uint64_t *ret)
{
	char *end;

	if (!g_ascii_isdigit(**at))
		return false;
	errno = 0;
	*ret = strtoull(*at, &end, 0);
	*at = end;
	return !errno && *ret <= max;
}
