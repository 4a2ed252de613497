#include "util/attach/overhead.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "util/base/file.h"
#include "util/perf/ring.h"

enum {
	ROUNDS = 5,
	CALLS_IN_ROUND = 50,
	/* In system calls. The last stands in where no uprobe can be timed. */
	KERNEL_TRAP = 3,
	EMULATED_TRAP = 10,
	STEPPED_TRAP = 40,
	/*
	 * The most that probe spends on a hit, in system calls. More is work that does not grow
	 * with the hits, such as reading symbols, and no reason to remove the probes.
	 */
	OWN_LIMIT = 1000,
};

#define NS_PER_S INT64_C(1000000000)

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The line has ticks: user, nice, system, idle, iowait, irq and softirq. Returns 0 without it. */
static int64_t read_busy_ns(void)
{
	FILE *file = fopen("/proc/stat", "re");
	char line[256] = "cpu", *at = line + strlen("cpu");
	int64_t ticks = 0;

	if (!file)
		return 0;
	for (int i = fgets(line, sizeof(line), file) ? 0 : INT_MAX; i < 7; i++) {
		const int64_t number = strtoll(at, &at, 10);

		ticks += i == 3 || i == 4 ? 0 : number;
	}
	fclose(file);
	return ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

struct overhead_reading overhead__read(const struct attachment *attachment)
{
	return (struct overhead_reading){ read_clock(CLOCK_MONOTONIC),
					  read_clock(CLOCK_PROCESS_CPUTIME_ID), read_busy_ns(),
					  attachment__count_traps(attachment) };
}

/* The quickest round is the one that nothing disturbed. */
static double time_call(int (*volatile function)(void))
{
	int64_t least = INT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		const int64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID);
		int64_t taken;

		for (int i = 0; i < CALLS_IN_ROUND; i++)
			function();
		taken = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
		least = MIN(least, taken);
	}
	return (double)least / CALLS_IN_ROUND;
}

static int trap_target(void)
{
	return 1;
}

/* Turns the address at @context into a file offset. The program itself comes first. */
static int find_offset(struct dl_phdr_info *program, size_t size G_GNUC_UNUSED, void *context)
{
	uint64_t *place = context;
	const uint64_t address = *place - program->dlpi_addr;

	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*place = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static int open_own_uprobe(void)
{
	g_autofree char *type = NULL;
	uint64_t place = (uintptr_t)trap_target;

	if (!g_file_get_contents("/sys/bus/event_source/devices/uprobe/type", &type, NULL, NULL))
		return -1;
	dl_iterate_phdr(find_offset, &place);
	return perf_event__open(
		&(struct perf_event_attr){ strtoul(type, NULL, 10), sizeof(struct perf_event_attr),
					   .uprobe_path = (uintptr_t)program__own_path(),
					   .probe_offset = place },
		0, -1);
}

struct trap_costs trap_costs__measure(bool may_step)
{
	const double system_call = time_call(getppid);
	autoclose int uprobe = may_step ? open_own_uprobe() : -1;

	return (struct trap_costs){ KERNEL_TRAP * system_call,
				    uprobe < 0 ? (may_step ? STEPPED_TRAP : EMULATED_TRAP) *
							 system_call
					       : time_call(trap_target) };
}

/* A count that could not be read is 0, and so seems to have fallen. */
static double growth(uint64_t from, uint64_t to)
{
	return to > from ? (double)(to - from) : 0;
}

double overhead__percent(const struct overhead_reading *from, const struct overhead_reading *to,
			 const struct trap_costs *costs)
{
	const double kernel = growth(from->traps.kernel, to->traps.kernel),
		     user = growth(from->traps.user, to->traps.user);
	const double own_limit = (kernel + user) * OWN_LIMIT * costs->kernel / KERNEL_TRAP;
	const double taken = kernel * costs->kernel + user * costs->user +
			     MIN((double)(to->own_ns - from->own_ns), own_limit);
	const double busy = to->busy_ns ? (double)(to->busy_ns - from->busy_ns) : taken;

	return 100 * MIN(taken, busy) / (double)MAX(to->time_ns - from->time_ns, 1);
}
