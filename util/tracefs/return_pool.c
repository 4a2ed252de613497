#include "util/tracefs/return_pool.h"

#include <bpf/libbpf.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "util/base/proc.h"
#include "util/target/procfs/kallsyms.h"

enum {
	CALL_SIZE = 64, /* about that of a rethook node */
	RING_HEADER_SIZE = 16,
	VMALLOC_OVERHEAD = 160,
	FEWEST_DEFAULT_CALLS = 10,
	NEGLIGIBLE_SIZE = 16 << 20,
	SHARE_OF_MEMORY = 10, /* pools may take one part in so many */
};

static size_t possible_cpus(void)
{
	return MAX(libbpf_num_possible_cpus(), 1);
}

size_t return_pool__default_calls(void)
{
	return 2 * possible_cpus();
}

/* As objpool_init() allocates it. */
uint64_t return_pool__size(size_t calls)
{
	const uint64_t cpus = possible_cpus(), page = getpagesize();
	const uint64_t ring = RING_HEADER_SIZE + (sizeof(void *) << g_bit_storage(calls - 1)) +
			      (calls + cpus - 1) / cpus * CALL_SIZE;

	return cpus * ((ring + page - 1) / page * page + VMALLOC_OVERHEAD);
}

static bool seek_objpool(const struct kallsyms_line *line, void *context)
{
	bool *is_found = context;

	*is_found |= !strcmp(line->name, "objpool_init");
	return !*is_found;
}

/* How much of @wanted bytes the pools may take. */
static uint64_t allowance(uint64_t wanted)
{
	const long available_kb =
		wanted > NEGLIGIBLE_SIZE ? proc__field("MemAvailable", "/proc/meminfo") : -1;
	const uint64_t share =
		MAX((uint64_t)available_kb * 1024 / SHARE_OF_MEMORY, NEGLIGIBLE_SIZE);
	bool has_objpool = false;

	if (available_kb < 0 || wanted <= share)
		return wanted;
	error__free(kallsyms__read(seek_objpool, &has_objpool));
	return has_objpool ? share : wanted;
}

static struct error *check(uint64_t size, uint64_t limit, size_t functions)
{
	if (size <= limit)
		return NULL;
	return error__new(
		ERROR_TOO_BIG,
		"Return probes on %zu kernel functions would take %" PRIu64 " MiB, since this "
		"kernel sizes them by its %zu possible CPUs. The limit is %" PRIu64 " MiB, a tenth "
		"of the available memory.\n"
		"Name at most %" PRIu64
		" functions, probe only their entries, or boot with a lower "
		"nr_cpus=.",
		functions, size >> 20, possible_cpus(), limit >> 20, functions * limit / size);
}

struct error *return_pools__check(uint64_t size, size_t functions)
{
	return check(size, allowance(size), functions);
}

struct error *kretprobes__check_memory(size_t count)
{
	if (!count)
		return NULL;
	return return_pools__check(
		count * return_pool__size(MAX(return_pool__default_calls(), FEWEST_DEFAULT_CALLS)),
		count);
}

/* Each ring takes at least a page, which has room for a few hundred calls. */
struct error *kretprobes__fit_memory(size_t count, unsigned int *max_active)
{
	uint64_t limit;

	if (!count)
		return NULL;
	limit = allowance(count * return_pool__size(*max_active));
	while (count * return_pool__size(*max_active) > limit &&
	       return_pool__size(*max_active) > return_pool__size(1))
		*max_active /= 2;
	return check(count * return_pool__size(*max_active), limit, count);
}
