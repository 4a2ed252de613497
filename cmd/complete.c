#include "cmd/complete.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "cmd/option_table.h"
#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/target/symbols.h"
#include "util/tracefs/tracefs.h"

/* What the words before the cursor have settled, and the word at the cursor. */
struct request {
	struct target_spec target;
	struct target_options target_options;
	const char *word;
	const char *stem; /* the part of @word to complete: what follows an = or a comma */
	GHashTable *offered;
};

/* A shell pastes a candidate into the command line, so one with special characters is left out. */
static void offer(const struct request *request, const char *name)
{
	if (*name && g_str_has_prefix(name, request->stem) &&
	    !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.:")] &&
	    g_hash_table_add(request->offered, g_strdup(name)))
		printf("%.*s%s\n", (int)(request->stem - request->word), request->word, name);
}

static void offer_options(const struct request *request)
{
	for (const struct option_entry *entry = option_table; entry->name; entry++) {
		g_autofree char *name = g_strconcat("--", entry->name, NULL);

		offer(request, name);
	}
}

static void offer_function(const struct symbol *symbol, void *request)
{
	g_autofree char *demangled = NULL;

	if (symbol->kind == SYMBOL_DATA)
		return;
	demangled = symbol__demangle(symbol->name, false);
	offer(request, demangled ?: symbol->name);
}

static struct error *offer_functions(struct request *request)
{
	autofree(targets) targets = targets__new(&request->target_options);
	struct target *target;

	TRY(targets__get(targets, &request->target, &target));
	return target__for_each_symbol(target, offer_function, request);
}

static struct error *offer_probes(const struct request *request)
{
	autofree(arena) arena = arena__new();
	autofree(tracefs) tracefs = NULL;
	g_autoptr(GArray) probes = array__new(struct listed_probe);

	TRY(tracefs__open(&tracefs));
	TRY(tracefs__list(tracefs, PROBE_KERNEL, arena, probes));
	TRY(tracefs__list(tracefs, PROBE_USER, arena, probes));
	array_for_each (const struct listed_probe, probe, probes) {
		offer(request, arena__printf(arena, "%s:%s", probe->group, probe->name));
		if (*request->stem)
			offer(request, probe->name);
	}
	return NULL;
}

static struct error *offer_events(const struct request *request)
{
	autofree(tracefs) tracefs = NULL;
	g_autoptr(GString) events = g_string_new(NULL);

	TRY(tracefs__open(&tracefs));
	TRY(tracefs__read(tracefs, "available_events", events));
	for (char *rest = events->str; rest;)
		offer(request, strsep(&rest, "\n"));
	return NULL;
}

/* A line of modules.dep starts "kernel/drivers/block/loop.ko.xz:". */
static void offer_modules(const struct request *request)
{
	struct utsname system = { 0 };
	g_autofree char *path = NULL, *text = NULL;

	uname(&system);
	path = g_build_filename("/lib/modules", system.release, "modules.dep", NULL);
	g_file_get_contents(path, &text, NULL, NULL);
	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n");
		char *name = basename(strsep(&line, ":"));

		offer(request, strsep(&name, "."));
	}
}

static void offer_pids(const struct request *request)
{
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

	for (const char *name; processes && (name = g_dir_read_name(processes));)
		if (g_ascii_isdigit(*name))
			offer(request, name);
}

static void offer_comms(const struct request *request)
{
	g_autoptr(GArray) pids = proc__list("/proc");

	array_for_each (const pid_t, pid, pids) {
		g_autofree char *comm = proc__read(*pid, "comm");

		offer(request, g_strchomp(comm));
	}
}

static struct error *offer_values(struct request *request, enum completion completion)
{
	switch (completion) {
	case COMPLETE_FUNCTION:
		return offer_functions(request);
	case COMPLETE_PROBE:
		return offer_probes(request);
	case COMPLETE_EVENT:
		return offer_events(request);
	case COMPLETE_FUNCTION_OR_EVENT:
		error__free(offer_events(request));
		return offer_functions(request);
	case COMPLETE_MODULE:
		offer_modules(request);
		return NULL;
	case COMPLETE_PID:
		offer_pids(request);
		return NULL;
	case COMPLETE_COMM:
		offer_comms(request);
		return NULL;
	case COMPLETE_BACKEND:
		for (const char *const *name = backend_names; *name; name++)
			offer(request, *name);
		return NULL;
	default:
		return NULL;
	}
}

/* The option in @word that takes a value, or NULL. *@value is that value, if it is joined to it. */
static const struct option_entry *find_valued(const char *word, const char **value)
{
	const char *equals = strchrnul(word, '=');
	const size_t length = (size_t)(equals - word);

	*value = NULL;
	for (const struct option_entry *entry = option_table; entry->name; entry++) {
		if (!entry->value || word[0] != '-' || !word[1])
			continue;
		if (word[1] == entry->letter) {
			*value = word[2] ? word + 2 : NULL;
			return entry;
		}
		if (word[1] == '-' && length == strlen(entry->name) + 2 &&
		    g_str_has_prefix(word + 2, entry->name)) {
			*value = *equals ? equals + 1 : NULL;
			return entry;
		}
	}
	return NULL;
}

static void note_value(struct request *request, const struct option_entry *entry, const char *value)
{
	if (entry->letter == 'x')
		request->target = (struct target_spec){ TARGET_BINARY, value };
	else if (entry->letter == 'm')
		request->target = (struct target_spec){ TARGET_MODULE, value };
	else if (entry->letter == 'k')
		request->target_options =
			(struct target_options){ .vmlinux = value, .any_vmlinux = true };
}

/* Returns the option that @word leaves waiting for its value, or NULL. */
static const struct option_entry *note_word(struct request *request,
					    const struct option_entry *waiting, const char *word)
{
	const char *value = word;

	if (!waiting || (waiting->value[0] == '[' && word[0] == '-'))
		waiting = find_valued(word, &value);
	if (!strcmp(word, "--kernel"))
		request->target = (struct target_spec){ TARGET_KERNEL };
	if (waiting && value)
		note_value(request, waiting, value);
	return value ? NULL : waiting;
}

static void answer(struct request *request, const struct option_entry *waiting)
{
	const char *value = request->word;
	enum completion completion;

	if (!waiting || (waiting->value[0] == '[' && value[0] == '-'))
		waiting = find_valued(request->word, &value);
	if (!waiting || !value) {
		puts("words");
		offer_options(request);
		return;
	}
	completion = waiting->completion;
	if (completion == COMPLETE_MODULE && (*value == '.' || strchr(value, '/')))
		completion = COMPLETE_FILE;
	puts(completion == COMPLETE_FILE     ? "files"
	     : completion == COMPLETE_FOLDER ? "folders"
					     : "words");
	for (request->stem = value; strpbrk(request->stem, "=,");)
		request->stem++;
	error__free(offer_values(request, completion));
}

void complete__print(char *const *words)
{
	g_autoptr(GHashTable) offered =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct request request = { .offered = offered };
	const struct option_entry *waiting = NULL;
	size_t at;

	/* A tab must not start a download. */
	g_unsetenv("DEBUGINFOD_URLS");
	for (at = 0; words[at] && words[at + 1]; at++) {
		if (!strcmp(words[at], "--")) {
			printf("command\n%zu\n", at + 1);
			return;
		}
		waiting = note_word(&request, waiting, words[at]);
	}
	request.word = request.stem = words[at] ?: "";
	answer(&request, waiting);
}
