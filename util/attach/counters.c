#include "util/attach/counters.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "util/perf/ring.h"

static const struct counter {
	const char *name;
	uint32_t type, config;
} counters[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
	{ "bpf-output", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT },
};

bool counter__find(const char *name, struct perf_event_attr *attr)
{
	guint64 code;

	for (const struct counter *counter = counters; counter < counters + G_N_ELEMENTS(counters);
	     counter++) {
		if (strcmp(name, counter->name) != 0)
			continue;
		attr->type = counter->type;
		attr->config = counter->config;
		return true;
	}
	/* Without a digit it is a word, such as "read". */
	if (*name != 'r' || !strpbrk(name, G_CSET_DIGITS) ||
	    !g_ascii_string_to_unsigned(name + 1, 16, 0, UINT64_MAX, &code, NULL))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return true;
}

void counters__suggest(struct suggestions *suggestions)
{
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		suggestions__offer(suggestions, counters[i].name);
}

struct error *counter__open(const struct perf_event_attr *attr, GArray *fds)
{
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int fd = perf_event__open(attr, -1, cpu);

		if (fd < 0 && (errno == ENOENT || errno == EOPNOTSUPP))
			return error__new(
				ERROR_UNSUPPORTED,
				"This machine has no such counter, as is usual in a "
				"virtual one. cpu-clock and page-faults work everywhere.");
		if (fd < 0 && errno != ENODEV)
			return perf_event__error(errno);
		g_array_append_val(fds, fd);
	}
	return NULL;
}
