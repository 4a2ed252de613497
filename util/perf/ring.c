/* The kernel moves data_head and the reader data_tail; the records between them can be read. */
#include "util/perf/ring.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "util/base/array.h"
#include "util/perf/cpus.h"
#include "util/perf/sample.h"

enum {
	OFFLINE_BUDGET = 4 << 20, /* for the rings of all offline CPUs */
};

int perf_event__open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_event__open_cgroup(const struct perf_event_attr *attr, int cgroup, int cpu)
{
	return syscall(SYS_perf_event_open, attr, cgroup, cpu, -1,
		       PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
}

void perf_event__warm_up(void)
{
	const struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
					      .disabled = 1 };
	int fd = perf_event__open(&attr, 0, -1);

	fd__close(&fd);
}

struct error *perf_event__error(int errnum)
{
	struct error *err = error__system(errnum, "The kernel refused a perf event");

	if (errnum == EACCES || errnum == EPERM)
		return error__hint(err, "Watching probes live needs root: try again with sudo.");
	if (errnum == EMFILE || errnum == ENFILE)
		return error__hint(err, "Raise the limit on open files with `ulimit -n`.");
	if (errnum == ENOSYS)
		return error__hint(err, "Watching probes live needs CONFIG_PERF_EVENTS.");
	return err;
}

static int open_owner(struct perf_event_attr attr, pid_t tid, int cpu, size_t size)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = tid >= 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.watermark = 1;
	attr.wakeup_watermark = attr.wakeup_watermark ?: size / RING_WAKE_SHARE;
	return perf_event__open(&attr, tid, cpu);
}

struct error *ring__init(struct ring *ring, const struct perf_event_attr *attr, int cpu,
			 size_t size)
{
	autoclose int fd = open_owner(*attr, -1, cpu, size);
	const bool is_cpu_wide = fd >= 0;
	uint8_t *map;

	*ring = (struct ring){ .fd = -1, .cpu = cpu };
	/* Only a task's event can be opened on an offline CPU, and it works once that is online. */
	if (fd < 0 && errno == ENODEV)
		fd = open_owner(*attr, 0, cpu, size);
	if (fd < 0)
		return perf_event__error(errno);
	map = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		return error__hint(error__system(errno, "Cannot map a ring buffer for CPU %d", cpu),
				   "Raise the limit on locked memory with `ulimit -l`, or give "
				   "probe CAP_IPC_LOCK.");
	*ring = (struct ring){ g_steal_fd(&fd),	    cpu,	 is_cpu_wide, (void *)map,
			       map + getpagesize(), .size = size };
	return NULL;
}

/* Without CAP_IPC_LOCK: the user's allowance for each online CPU, and then the process's limit. */
static size_t lockable_size(size_t online_count)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	g_autofree char *allowance_kb = NULL;
	struct rlimit limit;

	syscall(SYS_capget, &header, sets);
	if (sets->effective & CAP_TO_MASK(CAP_IPC_LOCK) || getrlimit(RLIMIT_MEMLOCK, &limit) ||
	    limit.rlim_cur == RLIM_INFINITY ||
	    !g_file_get_contents("/proc/sys/kernel/perf_event_mlock_kb", &allowance_kb, NULL, NULL))
		return SIZE_MAX;
	return (strtoul(allowance_kb, NULL, 10) << 10) * online_count + limit.rlim_cur;
}

/* The largest size at which @count rings fit into @budget, or else the least. */
static size_t ring_sizes__fit(struct ring_sizes sizes, size_t count, size_t budget)
{
	while (sizes.wanted > sizes.least && (sizes.wanted + getpagesize()) * count > budget)
		sizes.wanted /= 2;
	return sizes.wanted;
}

static struct error *map_within(const struct perf_event_attr *attr, struct ring_sizes sizes,
				const GArray *online, size_t budget, GArray *rings)
{
	g_autoptr(GArray) present = cpus__present();
	const size_t offline_count = present->len - MIN(online->len, present->len);
	size_t offline_size, offline_total, size, mapped = 0;
	struct error *err = NULL;

	sizes.least = MAX(sizes.least, (size_t)getpagesize());
	offline_size = ring_sizes__fit(sizes, offline_count, MIN(OFFLINE_BUDGET, budget / 4));
	offline_total = (offline_size + getpagesize()) * offline_count;
	size = ring_sizes__fit(sizes, online->len, budget - MIN(offline_total, budget));
	for (guint i = 0; !err && i < present->len; i++) {
		const int cpu = g_array_index(present, int, i);
		const bool is_online =
			bsearch(&cpu, online->data, online->len, sizeof(cpu), compare_u32);
		struct ring ring;

		err = ring__init(&ring, attr, cpu, is_online ? size : MIN(size, offline_size));
		if (!err)
			g_array_append_val(rings, ring);
	}
	if (!err)
		return NULL;
	array_for_each (struct ring, ring, rings) {
		mapped += ring->size;
		ring__exit(ring);
	}
	g_array_set_size(rings, 0);
	if (size <= sizes.least || (err->errnum != EPERM && err->errnum != ENOMEM))
		return err;
	/* The user's other processes draw on the same allowance, and have left about this much. */
	error__free(err);
	return map_within(attr, sizes, online, (mapped + size) / 2, rings);
}

struct error *ring__map_all(const struct perf_event_attr *attr, struct ring_sizes sizes,
			    GArray *rings)
{
	g_autoptr(GArray) online = cpus__online();

	return map_within(attr, sizes, online, lockable_size(online->len) / 4 * 3, rings);
}

/* The kernel tells nobody, but the event's time stands still. */
bool ring__is_live(const struct ring *ring)
{
	struct {
		uint64_t count, time_enabled;
	} first, second;

	return ring->is_cpu_wide && read(ring->fd, &first, sizeof(first)) > 0 &&
	       read(ring->fd, &second, sizeof(second)) > 0 &&
	       first.time_enabled != second.time_enabled;
}

/* The mapping keeps the first owner open, so whoever polls that is still woken. */
bool ring__revive(struct ring *ring, const struct perf_event_attr *attr)
{
	autoclose int fd = open_owner(*attr, -1, ring->cpu, ring->size);

	ring->is_cpu_wide = fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
	if (ring->is_cpu_wide) {
		close(ring->fd);
		ring->fd = g_steal_fd(&fd);
	}
	return ring->is_cpu_wide;
}

void ring__exit(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	fd__close(&ring->fd);
	g_free(ring->unwrapped);
	*ring = (struct ring){ .fd = -1 };
}

static void ring__copy(const struct ring *ring, size_t offset, void *to, size_t size)
{
	const size_t first = MIN(size, ring->size - offset);

	memcpy(mempcpy(to, ring->data + offset, first), ring->data, size - first);
}

static void ring__peek(struct ring *ring, const struct perf_event_attr *attr)
{
	const size_t offset = ring->tail & (ring->size - 1), to_end = ring->size - offset;
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (ring->tail == ring->head) {
		ring->record = NULL;
		return;
	}
	/* The stack of a 32-bit task can give a sample a size that is no multiple of 8. */
	if (offset % sizeof(uint64_t) || record->size > to_end) {
		struct perf_event_header header;

		ring__copy(ring, offset, &header, sizeof(header));
		ring->unwrapped = g_realloc(ring->unwrapped, header.size);
		ring__copy(ring, offset, ring->unwrapped, header.size);
		record = ring->unwrapped;
	}
	ring->record = record;
	ring->time = record__time(attr, record);
}

void ring__refresh(struct ring *ring, const struct perf_event_attr *attr)
{
	if (!ring->control)
		return;
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	ring__peek(ring, attr);
}

void ring__advance(struct ring *ring, const struct perf_event_attr *attr)
{
	const uint64_t before = ring->tail;

	ring->tail += ring->record->size;
	if (before / RING_TAIL_STEP != ring->tail / RING_TAIL_STEP)
		__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	ring__peek(ring, attr);
}
