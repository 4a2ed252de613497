/*
 * One perf_event_open() for many sites, on kernels that carry the probe_cnt proposal. That field
 * shares its place with wakeup_events, and makes config1 and config2 point to arrays.
 *
 * The event is never enabled or inherited. Opening it arms the sites, and its program runs on
 * every CPU.
 */
#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "util/attach/multi_attach.h"
#include "util/base/array.h"
#include "util/perf/ring.h"
#include "util/tracefs/return_pool.h"

enum {
	RETURN_BIT = 1,
	SEMAPHORE_SHIFT = 32,
};

static struct error *attr__init(struct perf_event_attr *attr, bool in_kernel)
{
	const char *name = in_kernel ? "kprobe" : "uprobe";
	g_autofree char *path = g_strdup_printf("/sys/bus/event_source/devices/%s/type", name);
	g_autofree char *text = NULL;

	*attr = (struct perf_event_attr){ .size = sizeof(*attr), .disabled = 1 };
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return error__new(ERROR_UNSUPPORTED, "This kernel has no %s PMU.", name);
	attr->type = strtoul(text, NULL, 10);
	return NULL;
}

/* With @pid -1, for all processes. */
static int open_event(const struct perf_event_attr *attr, pid_t pid)
{
	return perf_event__open(attr, pid, pid < 0 ? sched_getcpu() : -1);
}

static struct error *open_multi(const struct probe_list *sites, int program, GArray *fds)
{
	const struct site *first = sites->probes->site;
	const bool in_kernel = probe__in_kernel(sites->probes);
	g_autofree uint64_t *names = g_new0(uint64_t, sites->count);
	g_autofree uint64_t *places = g_new(uint64_t, sites->count);
	struct perf_event_attr attr;
	autoclose int event = -1;

	if (in_kernel && first->role == SITE_RETURN)
		TRY(kretprobes__check_memory(sites->count));
	for (size_t i = 0; i < sites->count; i++) {
		const struct probe *probe = &sites->probes[i];

		/* With no name, the place is an address: the kernel has nothing to look up. */
		names[i] = in_kernel ? 0 : (uintptr_t)probe->event->target->path;
		places[i] = in_kernel ? probe->site->address : probe->site->place;
	}
	TRY(attr__init(&attr, in_kernel));
	attr.config = first->semaphore << SEMAPHORE_SHIFT;
	attr.config |= first->role == SITE_RETURN ? RETURN_BIT : 0;
	attr.config1 = (uintptr_t)names;
	attr.config2 = (uintptr_t)places;
	attr.wakeup_events = sites->count;
	event = open_event(&attr, -1);
	if (event < 0)
		return error__system(errno, "perf_event_open with probe_cnt failed");
	if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program))
		return error__system(errno, "Cannot put a BPF program on a perf event");
	g_array_append_vals(fds, &(int){ g_steal_fd(&event) }, 1);
	return NULL;
}

static int compare_semaphores(const struct probe *a, const struct probe *b)
{
	return COMPARE(a->site->semaphore, b->site->semaphore);
}

const struct multi_attach probe_cnt_attach = {
	.site_key = SITE_KEY_OFFSET_AND_PATH,
	.compare = compare_semaphores,
	.open = open_multi,
};

static int errno_of(struct perf_event_attr *attr, uint32_t probe_count)
{
	autoclose int event = -1;

	attr->wakeup_events = probe_count;
	event = open_event(attr, 0);
	return event < 0 ? errno : 0;
}

/* Read as a string these bytes are empty, and as pointers they are bad. Neither makes a probe. */
struct error *probe_cnt_attach__check(bool in_kernel)
{
	const uint64_t names[] = { 0x100, 0x100 };
	struct perf_event_attr attr;
	int as_string;

	TRY(attr__init(&attr, in_kernel));
	attr.config1 = (uintptr_t)names;
	as_string = errno_of(&attr, 0);
	if (as_string == EACCES || as_string == EPERM)
		return error__system(as_string, "Cannot open a probe with perf_event_open");
	if (as_string != EINVAL || errno_of(&attr, G_N_ELEMENTS(names)) != EFAULT)
		return error__new(ERROR_UNSUPPORTED,
				  "This kernel's perf_event_open has no probe_cnt.");
	return NULL;
}
