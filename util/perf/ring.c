/* The kernel moves data_head and the reader data_tail; the records between them can be read. */
#include "util/perf/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "util/base/array.h"
#include "util/perf/sample.h"

enum {
	SMALLEST_RING = 64 << 10,
	/* The kernel reads the tail for every record, so it is written only this often. */
	TAIL_STEP = 4096,
};

int perf_event__open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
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
		return error__hint(err, "It takes a descriptor per CPU and followed thread: "
					"raise the limit with `ulimit -n`.");
	if (errnum == ENOSYS)
		return error__hint(err, "Watching probes live needs CONFIG_PERF_EVENTS.");
	return err;
}

/* Only a task's event can be opened on an offline CPU, which may come online during the run. */
static int open_owner(struct perf_event_attr attr, int cpu, size_t size)
{
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.watermark = 1;
	attr.wakeup_watermark = attr.wakeup_watermark ?: size / RING_WAKE_SHARE;
	fd = perf_event__open(&attr, -1, cpu);
	return fd < 0 && errno == ENODEV ? perf_event__open(&attr, 0, cpu) : fd;
}

struct error *ring__init(struct ring *ring, const struct perf_event_attr *attr, int cpu,
			 size_t size)
{
	autoclose int fd = open_owner(*attr, cpu, size);
	uint8_t *map;

	*ring = (struct ring){ .fd = -1 };
	if (fd < 0)
		return perf_event__error(errno);
	map = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED && size > SMALLEST_RING)
		return ring__init(ring, attr, cpu, size / 2);
	if (map == MAP_FAILED)
		return error__hint(error__system(errno, "Cannot map a ring buffer for CPU %d", cpu),
				   "Raise the limit on locked memory with `ulimit -l`.");
	*ring = (struct ring){ g_steal_fd(&fd), (void *)map, map + getpagesize(), .size = size };
	return NULL;
}

void ring__exit(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	fd__close(&ring->fd);
	g_free(ring->unwrapped);
}

static void ring__peek(struct ring *ring, const struct perf_event_attr *attr)
{
	const size_t offset = ring->tail & (ring->size - 1), to_end = ring->size - offset;
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (ring->tail == ring->head) {
		ring->record = NULL;
		return;
	}
	if (record->size > to_end) {
		ring->unwrapped = g_realloc(ring->unwrapped, record->size);
		memcpy(mempcpy(ring->unwrapped, record, to_end), ring->data, record->size - to_end);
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
	if (before / TAIL_STEP != ring->tail / TAIL_STEP)
		__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	ring__peek(ring, attr);
}

GArray *cpus__present(void)
{
	GArray *cpus = array__new(int);
	g_autofree char *list = NULL;

	if (!g_file_get_contents("/sys/devices/system/cpu/present", &list, NULL, NULL))
		list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	for (char *at = list; g_ascii_isdigit(*at); at += *at == ',') {
		const int first = strtol(at, &at, 10);
		const int last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		for (int cpu = first; cpu <= last; cpu++)
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}
