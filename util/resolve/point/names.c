/*
 * C++ and Rust names as people write them: net::put, put(int), Vec<T>::push. Debug data and symbol
 * tables are searched for the last word, and what they give is then held against the whole name.
 */
#include "util/resolve/point/names.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/dwarf/die.h"

bool name__is_qualified(const char *glob)
{
	g_autofree char *text = NULL;

	if (!strpbrk(glob, ":(<"))
		return false;
	text = glob__unescape(glob);
	/* Go writes a method as main.(*T).Method, and has that very name in the file. */
	return strstr(text, "::") || (strchr(text, '(') && !strstr(text, ".(")) ||
	       (g_str_has_suffix(text, ">") && strchr(text, '<'));
}

/* Returns the end of "operator<<" or the like if @at starts one, else NULL. */
static const char *skip_operator(const char *at)
{
	if (!g_str_has_prefix(at, "operator") || g_ascii_isalnum(at[8]) || at[8] == '_')
		return NULL;
	at += 8;
	return g_str_has_prefix(at, "()") ? at + 2 : at + strcspn(at, "(");
}

char *name__last_word(const char *name)
{
	const char *start = name, *end = NULL;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		const char *after = depth || at != start ? NULL : skip_operator(at);

		if (after) {
			at = after - 1;
		} else if (strchr("<({", *at) || g_str_has_prefix(at, "\\[") ||
			   g_str_has_prefix(at, "[abi:")) {
			end = end || at == start ? end : at;
			depth++;
			at += *at == '\\';
		} else if (depth && strchr(">)}]", *at) && !(*at == '>' && at[-1] == '-')) {
			depth--;
		} else if (!depth && (g_str_has_prefix(at, "::") || (*at == ' ' && !end))) {
			at += *at == ':';
			start = at + 1;
			end = NULL;
		}
	}
	return end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start);
}

char *name__mangled_glob(const char *last_word)
{
	const char *word = last_word + (*last_word == '~');

	/* Operators and closures are spelt otherwise in a symbol, as are parts of std. */
	if (skip_operator(word) ||
	    word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_*?")] ||
	    g_str_has_prefix(word, "basic_") || !strcmp(word, "allocator"))
		return g_strdup("_[ZR]*");
	return g_strdup_printf("_[ZR]*%s*", word);
}

char **name__go_instance_globs(const char *name)
{
	const char *dot = strrchr(name, '.');
	const int receiver = (int)(dot - name) - (dot > name && dot[-1] == ')');
	char **globs = g_new0(char *, 3);

	globs[0] = g_strconcat(name, "\\[*\\]", NULL);
	globs[1] = g_strdup_printf("%.*s\\[*\\]%s", receiver, name, name + receiver);
	return globs;
}

/* A name matches from any of its scopes on, so K::get finds ns::K::get. */
static bool matches_tail(const char *glob, const char *name)
{
	if (g_str_has_prefix(glob, "::"))
		return glob__match(glob + 2, name);
	for (int depth = 0; !glob__match(glob, name); name += 2) {
		for (; *name && (depth || !g_str_has_prefix(name, "::")); name++)
			depth += !!strchr("<(", *name) - (depth && strchr(">)", *name));
		if (!*name)
			return false;
	}
	return true;
}

/* Drops template arguments, ABI tags and anonymous namespaces. */
static char *simplify(const char *name)
{
	static const char anonymous[] = "(anonymous namespace)::";
	GString *simple = g_string_new(NULL);
	int depth = 0;

	for (const char *at = name; *at; at++) {
		const char *after = depth ? NULL : skip_operator(at);

		if (after) {
			g_string_append_len(simple, at, after - at);
			at = after - 1;
		} else if (g_str_has_prefix(at, anonymous)) {
			at += strlen(anonymous) - 1;
		} else if ((*at == '<' && at != name) || g_str_has_prefix(at, "[abi:")) {
			depth++;
		} else if (depth) {
			depth -= *at == '>' || *at == ']';
		} else {
			g_string_append_c(simple, *at);
		}
	}
	return g_string_free(simple, false);
}

static bool matches_name(const char *glob, const char *name)
{
	g_autofree char *simple = NULL;

	/* A thunk only leads to the function, so it has to be asked for by its whole name. */
	if (strstr(name, "thunk to ") || strstr(name, " clone for "))
		return !glob__is_wild(glob) && glob__match(glob, name);
	if (matches_tail(glob, name))
		return true;
	simple = simplify(name);
	return matches_tail(glob, simple);
}

bool name__matches_symbol(const char *glob, const char *mangled)
{
	g_autofree char *name = symbol__demangle(mangled, false);
	g_autofree char *signature = NULL;

	if (!name)
		return false;
	if (matches_name(glob, name))
		return true;
	signature = strchr(glob, '(') ? symbol__demangle(mangled, true) : NULL;
	return signature && matches_name(glob, signature);
}

bool name__matches_function(const char *glob, Dwarf_Die *function)
{
	const char *mangled = die__names(function).linkage_name;
	g_autofree char *name = NULL;

	if (mangled && symbol__is_mangled(mangled)) {
		if (name__matches_symbol(glob, mangled))
			return true;
		/* Mangling shortens std::basic_ostream<char> and its like to std::ostream. */
		if (!strstr(glob, "basic_"))
			return false;
	}
	name = die__qualified_name(function);
	return matches_name(glob, name);
}

bool symbol__is_part(const char *name)
{
	const char *marks = strchr(name, '.');

	return marks && (strstr(marks, ".part.") || g_str_has_suffix(marks, ".cold") ||
			 strstr(marks, ".cold."));
}

bool symbol__is_clone(const char *name)
{
	static const char *const marks[] = {
		".isra.",   ".constprop.",   ".lto_priv.", ".llvm.",
		".__uniq.", ".specialized.", ".argelim",   ".argprom"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
		if (strstr(name, marks[i]))
			return !symbol__is_part(name);
	return false;
}
