#include "util/attach/features.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/attach/backends.h"
#include "util/attach/multi_attach.h"
#include "util/attach/switches.h"
#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/bpf/load.h"
#include "util/target/kernel_btf.h"
#include "util/tracefs/tracefs.h"

struct error *backend__check(enum backend backend, bool in_kernel)
{
	autofree(tracefs) tracefs = NULL;

	if (in_kernel)
		TRY(kernel_switch__check(backend__uses_kprobes(backend) ? SWITCH_KPROBES
									: SWITCH_FTRACE));
	if (backend == BACKEND_MULTI)
		return probe_cnt_attach__check(in_kernel);
	if (backend == BACKEND_LINK)
		return link_attach__check(in_kernel);
	if (backend == BACKEND_FTRACE)
		return ftrace__check(in_kernel);
	TRY(tracefs__open(&tracefs));
	return tracefs__require(tracefs, in_kernel ? PROBE_KERNEL : PROBE_USER);
}

struct error *kept_kprobes__check(void)
{
	TRY(backend__check(BACKEND_SINGLE, true));
	return kprobes__miss_entries() ? kernel_switch__check(SWITCH_FTRACE) : NULL;
}

/*
 * This cannot be tried. The fix for CVE-2024-50067 is in Linux 6.12, and its backports bring a
 * member along.
 */
static struct error *check_bounded_strings(void)
{
	static const char *const names[][2] = { { "uprobe_cpu_buffer", "dsize" } };
	struct utsname system;
	int offset;

	if (!uname(&system) && (strverscmp(system.release, "6.12") >= 0 ||
				(strverscmp(system.release, "6.10") < 0 &&
				 kernel_btf__find_offsets(names, 1, &offset))))
		return NULL;
	return error__new(ERROR_UNSUPPORTED,
			  "This kernel's uprobes cannot fetch long strings safely.");
}

static bool is_string_in_memory(const struct fetch *fetch)
{
	return fetch->op == FETCH_STRING || fetch->op == FETCH_STRINGS;
}

struct error *kept_strings__check(const struct plan *plan)
{
	struct error *err;

	ptr_array_for_each (const struct event, event, plan->events) {
		if (event->target->kind != TARGET_BINARY ||
		    !event__has_fetch(event, is_string_in_memory))
			continue;
		err = check_bounded_strings();
		if (!err)
			return NULL;
		return error__hint(
			err,
			"About 4 KB of them in one hit of %s would corrupt its memory (CVE-2024-50067).\n"
			"Add --trace, which reads them safely, or --force if they are always shorter.",
			event->name);
	}
	return NULL;
}

static struct error *feature__check(enum feature feature)
{
	switch (feature) {
	case FEATURE_PROBE_CNT_KPROBES:
	case FEATURE_PROBE_CNT_UPROBES:
		return probe_cnt_attach__check(feature == FEATURE_PROBE_CNT_KPROBES);
	case FEATURE_KPROBE_MULTI:
	case FEATURE_UPROBE_MULTI:
		return link_attach__check(feature == FEATURE_KPROBE_MULTI);
	case FEATURE_FUNCTION_TRACER:
		return ftrace__check(true);
	case FEATURE_FTRACE_ENABLED:
		return kernel_switch__check(SWITCH_FTRACE);
	case FEATURE_KPROBES_ARMED:
		return kernel_switch__check(SWITCH_KPROBES);
	case FEATURE_BPF:
		return running_kernel__check_bpf();
	case FEATURE_SLEEPABLE_UPROBES:
		return running_kernel__has_sleepable_uprobes()
			       ? NULL
			       : error__new(ERROR_UNSUPPORTED,
					    "This kernel's BPF programs cannot wait for a page.");
	case FEATURE_FUNC_IP:
		return running_kernel__has_func_ip()
			       ? NULL
			       : error__new(
					 ERROR_UNSUPPORTED,
					 "This kernel's BPF programs cannot tell stacked returns apart.");
	case FEATURE_BOUNDED_STRINGS:
		return check_bounded_strings();
	case FEATURE_BTF:
		return access(KERNEL_BTF_PATH, R_OK) ? error__new(ERROR_UNSUPPORTED, NO_KERNEL_BTF)
						     : NULL;
	default:
		return link_attach__returns_by_rethook()
			       ? NULL
			       : error__new(ERROR_UNSUPPORTED, "No rethook.");
	}
}

static GPtrArray *list_idle_modules(const struct plan *plan)
{
	GPtrArray *names = g_ptr_array_new();
	const struct plan_target *latest = NULL;

	ptr_array_for_each (const struct event, event, plan->events) {
		g_autofree char *path = NULL, *users = NULL;

		if (!event->spec || event->target == latest || event->target->kind != TARGET_MODULE)
			continue;
		latest = event->target;
		path = g_strdup_printf("/sys/module/%s/refcnt", latest->name);
		if (g_file_get_contents(path, &users, NULL, NULL) && *users == '0')
			g_ptr_array_add(names, (void *)latest->name);
	}
	return names;
}

static GPtrArray *list_shared_files(const struct strategy_input *input)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *targets = g_ptr_array_new();

	ptr_array_for_each (const struct event, event, input->plan->events)
		if (event->spec && event->target->kind == TARGET_BINARY &&
		    g_hash_table_add(seen, (void *)event->target) &&
		    traced_tasks__share_file(input->traced, event->target->path))
			g_ptr_array_add(targets, (void *)event->target);
	return targets;
}

/* Trying takes time, so each feature is taken for granted until a strategy depends on it. */
const struct strategy *strategy__for_running_kernel(struct arena *arena,
						    struct strategy_input *input)
{
	g_autoptr(GPtrArray) idle_modules = list_idle_modules(input->plan);
	g_autoptr(GPtrArray) shared_files = list_shared_files(input);
	const struct strategy *strategy = NULL;
	uint32_t tried = 0;

	input->features.is_in_pid_namespace = !pid_namespace__is_initial();
	input->features.idle_modules = idle_modules;
	input->features.shared_files = shared_files;
	if (shared_files->len) {
		g_autoptr(GArray) threads = traced_tasks__threads(input->traced);

		input->features.thread_count = threads->len;
		input->features.cpu_count = sysconf(_SC_NPROCESSORS_CONF);
	}
	for (bool is_outdated = true; is_outdated;) {
		strategy = strategy__new(arena, input);
		is_outdated = false;
		for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
			struct error *err = (strategy->consulted & ~tried) >> feature & 1
						    ? feature__check(feature)
						    : NULL;

			if (err)
				input->features.missing[feature] = arena__strdup(arena, err->text);
			is_outdated |= !!err;
			error__free(err);
		}
		tried |= strategy->consulted;
	}
	input->features.idle_modules = input->features.shared_files = NULL;
	return strategy;
}
