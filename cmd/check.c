/* --check: what this kernel and this user can do, found by trying each thing harmlessly. */
#include <stdio.h>
#include <sys/utsname.h>

#include "cmd/actions.h"
#include "cmd/json.h"
#include "util/attach/features.h"
#include "util/base/text.h"
#include "util/perf/rings.h"
#include "util/target/debug.h"

enum {
	LABEL_WIDTH = 28
};

struct checklist {
	const struct run *run;
	GString *out;
};

/* Takes over @why_not, which is NULL if the thing works. */
static void checklist__add(const struct checklist *list, const char *name, const char *label,
			   struct error *why_not)
{
	g_auto(GStrv) lines = g_strsplit(why_not ? why_not->text : "", "\n", -1);

	if (list->run->options->json) {
		struct json_object *line = json_line__new("check");

		json__add_text(line, "name", name);
		json__add_bool(line, "available", !why_not);
		json__add_text(line, "reason", why_not ? why_not->text : NULL);
		json_line__finish(line, list->out);
	} else {
		g_string_append_printf(list->out, "  %-*s%s\n", LABEL_WIDTH, label,
				       why_not ? "no" : "yes");
		for (char **line = lines; *line; line++) {
			g_string_append(list->out, "      ");
			text__append_safe(list->out, *line, strlen(*line), "");
			g_string_append_c(list->out, '\n');
		}
	}
	error__free(why_not);
}

static void checklist__head(const struct checklist *list, const char *heading)
{
	if (!list->run->options->json)
		g_string_append_printf(list->out, "\n%s\n", heading);
}

static struct error *check_kernel_data(const struct run *run, bool wants_dwarf)
{
	const struct btf *btf;
	struct target *kernel;

	TRY(targets__get(run->targets, &(struct target_spec){ .kind = TARGET_KERNEL }, &kernel));
	return wants_dwarf ? target__need_dwarf(kernel) : target__btf(kernel, &btf);
}

static struct error *check_rings(void)
{
	const struct traced_tasks traced = { TRACED_MACHINE };
	autofree(rings) rings = NULL;
	autofree(evsel) evsel = NULL;
	struct perf_event_attr attr;

	TRY(rings__new(&(struct rings_options){ .traced = &traced }, &rings));
	attr = rings__attr(rings);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	return evsel__open(rings, &attr, EVSEL_EVERY_CPU, NULL, &evsel);
}

/* Every back end needs the rings, and none of those through tracefs needs BPF. */
static void checklist__add_backends(const struct checklist *list, bool has_rings)
{
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++) {
		if (backend == BACKEND_STACKED_BPF || backend == BACKEND_SINGLE_BPF)
			continue;
		for (int in_kernel = 1; in_kernel >= 0; in_kernel--) {
			const char *name = backend__name(backend);
			g_autofree char *key =
				g_strdup_printf("%s_%s", name, in_kernel ? "kernel" : "user");
			g_autofree char *label = g_strdup_printf(
				"%s, in %s", name, in_kernel ? "the kernel" : "programs");

			checklist__add(list, key, label,
				       has_rings ? backend__check(backend, in_kernel)
						 : error__new(ERROR_UNSUPPORTED, "%s", ""));
		}
	}
}

struct error *action__check(struct run *run)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const struct checklist list = { run, out };
	struct error *no_rings = check_rings();
	const bool has_rings = !no_rings;
	struct utsname system;

	if (!run->options->json && !uname(&system))
		g_string_append_printf(out, "Linux %s on %s, as user %u\n", system.release,
				       system.machine, geteuid());
	checklist__head(&list, "Kernel debug data");
	checklist__add(&list, "dwarf", "lines and locals (DWARF)", check_kernel_data(run, true));
	checklist__add(&list, "btf", "parameters (BTF)", check_kernel_data(run, false));
	checklist__head(&list, "Probes that stay (-a)");
	checklist__add(&list, "kept_kernel", "in the kernel", kept_kprobes__check());
	checklist__add(&list, "kept_user", "in programs", backend__check(BACKEND_SINGLE, false));
	checklist__head(&list, "Live actions, and their ways of attaching");
	checklist__add(&list, "live", "reading hits", no_rings);
	checklist__add_backends(&list, has_rings);
	fputs(out->str, stdout);
	return NULL;
}
