#include "cmd/advice.h"

#include <string.h>
#include <unistd.h>

#include "util/target/symbols.h"

static gboolean append_demangled(const GMatchInfo *match, GString *out, void *typed)
{
	g_autofree char *name = g_match_info_fetch(match, 0);
	g_autofree char *demangled = strstr(typed, name) ? NULL : symbol__demangle(name, true);

	g_string_append(out, demangled ?: name);
	return false;
}

struct error *error__demangle(struct error *err, char *const *words)
{
	/* Rust's older scheme has $ and .. in a name. A single dot begins a suffix such as .cold.
	 */
	g_autoptr(GRegex) mangled =
		g_regex_new("(?<![\\w/:])_[ZR](?:[\\w$]|\\.\\.)+", G_REGEX_RAW, 0, NULL);
	g_autofree char *typed = g_strjoinv(" ", (char **)words);
	g_autofree char *old = err->text;

	err->text = g_regex_replace_eval(mangled, old, -1, 0, 0, append_demangled, typed, NULL)
			    ?: g_strdup(old);
	return err;
}

/* Returns the ASCII that @character passes for, which the caller frees, or NULL. */
static char *passes_for(gunichar character)
{
	/* Each is ASCII, and then its doubles that no Unicode property gives away. */
	static const char *const doubles[] = {
		"'‘’‚‛′´ʼ", "\"“”„‟″«»", "-−", "*∗",  "/⁄∕", ":∶", "x×хχ", "aа",
		"cс",	    "eе",	 "iі", "oоο", "pр",  "sѕ", "yу",
	};
	char text[8] = "";
	g_autofree char *plain = NULL;

	g_unichar_to_utf8(character, text);
	for (size_t i = 0; i < G_N_ELEMENTS(doubles); i++)
		if (strstr(doubles[i], text))
			return g_strndup(doubles[i], 1);
	if (g_unichar_isspace(character))
		return g_strdup(" ");
	if (g_unichar_type(character) == G_UNICODE_FORMAT)
		return g_strdup("");
	if (g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION)
		return g_strdup("-");
	plain = g_utf8_normalize(text, -1, G_NORMALIZE_ALL);
	return plain && g_str_is_ascii(plain) ? g_steal_pointer(&plain) : NULL;
}

/* A word with a letter that passes for nothing is in another script on purpose. */
static bool has_foreign_letter(const char *word)
{
	for (; *word; word = g_utf8_next_char(word)) {
		const gunichar character = g_utf8_get_char(word);
		g_autofree char *ascii = character < 0x80 ? NULL : passes_for(character);

		if (character >= 0x80 && !ascii && g_unichar_isalpha(character))
			return true;
	}
	return false;
}

static void describe_look_alike(gunichar character, const char *ascii, GString *out)
{
	g_string_append_printf(out, "%sU+%04X ", out->len ? ", " : "", character);
	if (!*ascii)
		g_string_append(out, "is invisible");
	else if (*ascii == ' ')
		g_string_append(out, "is not a plain space");
	else
		g_string_append_printf(out, "is not a plain %s", ascii);
}

static struct error *show_in_word(struct error *err, const char *word)
{
	g_autoptr(GString) shown = g_string_new(NULL);
	g_autoptr(GString) causes = g_string_new(NULL);
	const bool is_foreign = has_foreign_letter(word);

	for (const char *at = word; *at; at = g_utf8_next_char(at)) {
		const gunichar character = g_utf8_get_char(at);
		const bool is_meant =
			character < 0x80 || (is_foreign && g_unichar_isalpha(character));
		g_autofree char *ascii = is_meant ? NULL : passes_for(character);

		if (!ascii) {
			g_string_append_unichar(shown, character);
			continue;
		}
		g_string_append_printf(shown, "<U+%04X>", character);
		if (g_utf8_strchr(word, -1, character) == at)
			describe_look_alike(character, ascii, causes);
	}
	return causes->len ? error__hint(err, "In %s, %s. Was it pasted? Type it again by hand.",
					 shown->str, causes->str)
			   : err;
}

/* A definition may also have come from a file, and then shows only in the error. */
struct error *error__show_look_alikes(struct error *err, char *const *words)
{
	g_auto(GStrv) echoes = g_strsplit_set(err->text, " \n", -1);
	bool has_other_text = false;

	for (; *words && strcmp(*words, "--") != 0; words++) {
		has_other_text |= !g_str_is_ascii(*words);
		if (g_utf8_validate(*words, -1, NULL) && access(*words, F_OK))
			err = show_in_word(err, *words);
	}
	for (char **echo = echoes; *echo && !has_other_text; echo++)
		if (g_utf8_validate(*echo, -1, NULL) && access(*echo, F_OK))
			err = show_in_word(err, *echo);
	return err;
}
