/* BPF's kprobe_multi and uprobe_multi links. Debian 12's headers lack the latter's layouts. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>

#include "util/attach/multi_attach.h"
#include "util/base/array.h"
#include "util/bpf/load.h"
#include "util/tracefs/return_pool.h"

enum {
	KPROBE_MULTI = 42,
	UPROBE_MULTI = 48,
	LINK_TYPE_KPROBE_MULTI = 8,
	RETURN_FLAG = 1,
	CALLS_IN_FLIGHT = 4096,
	WASTE_WORTH_A_LINK = 8 << 20,
};

struct link_attr {
	uint32_t program, target, attach_type, flags;
	union {
		struct {
			uint32_t flags, count;
			uint64_t names, addresses, cookies;
		} kernel;
		struct {
			uint64_t path, offsets, semaphores, cookies;
			uint32_t count, flags, pid;
		} user;
	};
};

struct link_info {
	uint32_t type, id, program_id;
	uint64_t addresses;
	uint32_t count, flags;
	uint64_t missed;
};

static struct link_attr link_attr__for(int program, bool in_kernel)
{
	struct link_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.program = program;
	attr.attach_type = in_kernel ? KPROBE_MULTI : UPROBE_MULTI;
	return attr;
}

static struct error *create(const struct link_attr *attr, GArray *fds)
{
	int link = syscall(SYS_bpf, BPF_LINK_CREATE, attr, sizeof(*attr));

	if (link < 0)
		return error__system(errno, "Cannot make a BPF link");
	g_array_append_val(fds, link);
	return NULL;
}

bool link_attach__returns_by_rethook(void)
{
	return running_kernel__has_symbol("fprobe_exit_handler");
}

/* Repeats the addresses of @sites up to @count. */
static struct error *open_kernel(const struct probe_list *sites, size_t count, int program,
				 GArray *fds)
{
	g_autofree uint64_t *addresses = g_new(uint64_t, count);
	g_autofree uint64_t *cookies = g_new(uint64_t, count);
	struct link_attr attr = link_attr__for(program, true);

	for (size_t i = 0; i < count; i++) {
		addresses[i] = sites->probes[i % sites->count].site->address;
		cookies[i] = sites->cookies[i % sites->count];
	}
	attr.kernel.flags = sites->probes->site->role == SITE_RETURN ? RETURN_FLAG : 0;
	attr.kernel.count = count;
	attr.kernel.addresses = (uintptr_t)addresses;
	attr.kernel.cookies = (uintptr_t)cookies;
	return create(&attr, fds);
}

/* How many of @count returns the next link takes: the kernel rounds its pool up to a power of two.
 */
static size_t next_link_count(size_t count)
{
	const size_t each = return_pool__default_calls();
	const size_t fitting = ((size_t)1 << (g_bit_storage(count * each) - 1)) / each;

	if (!fitting || fitting == count)
		return count;
	return return_pool__size(fitting * each) + return_pool__size((count - fitting) * each) +
				       WASTE_WORTH_A_LINK <
			       return_pool__size(count * each)
		       ? fitting
		       : count;
}

static struct error *check_return_memory(size_t count)
{
	uint64_t size = 0;

	for (size_t left = count, part; left; left -= part) {
		part = next_link_count(left);
		size += return_pool__size(part * return_pool__default_calls());
	}
	return return_pools__check(size, count);
}

/*
 * Returns by rethook share a pool of two calls in flight for each address and possible CPU, which a
 * few sleeping tasks use up. An address that is repeated adds to the pool and still fires once.
 */
static struct error *open_kernel_returns(const struct probe_list *sites, int program, GArray *fds)
{
	const size_t fewest = CALLS_IN_FLIGHT / return_pool__default_calls();
	struct error *err = check_return_memory(sites->count);
	struct probe_list part = *sites;
	const size_t before = fds->len;

	for (size_t left = sites->count; left && !err; left -= part.count) {
		part.count = next_link_count(left);
		err = open_kernel(&part, MAX(part.count, fewest), program, fds);
		part.probes += part.count;
		part.cookies += part.count;
	}
	if (err)
		g_array_set_size(fds, before);
	return err;
}

static struct error *open_user(const struct probe_list *sites, int program, GArray *fds)
{
	g_autofree uint64_t *offsets = g_new(uint64_t, sites->count);
	g_autofree uint64_t *semaphores = g_new(uint64_t, sites->count);
	struct link_attr attr = link_attr__for(program, false);

	for (size_t i = 0; i < sites->count; i++) {
		offsets[i] = sites->probes[i].site->place;
		semaphores[i] = sites->probes[i].site->semaphore;
	}
	attr.user.path = (uintptr_t)sites->probes->event->target->path;
	attr.user.offsets = (uintptr_t)offsets;
	attr.user.semaphores = (uintptr_t)semaphores;
	attr.user.cookies = (uintptr_t)sites->cookies;
	attr.user.count = sites->count;
	attr.user.flags = sites->probes->site->role == SITE_RETURN ? RETURN_FLAG : 0;
	return create(&attr, fds);
}

static struct error *open_link(const struct probe_list *sites, int program, GArray *fds)
{
	if (!probe__in_kernel(sites->probes))
		return open_user(sites, program, fds);
	if (sites->probes->site->role == SITE_RETURN && link_attach__returns_by_rethook())
		return open_kernel_returns(sites, program, fds);
	return open_kernel(sites, sites->count, program, fds);
}

static int compare_files(const struct probe *a, const struct probe *b)
{
	const struct plan_target *left = a->event->target, *right = b->event->target;

	return left == right ? 0 : strcmp(left->path, right->path);
}

static uint64_t count_missed(int link)
{
	struct link_info info = { 0 };

	if (bpf_obj_get_info_by_fd(link, &info, &(uint32_t){ sizeof(info) }))
		return 0;
	return info.type == LINK_TYPE_KPROBE_MULTI ? info.missed : 0;
}

const struct multi_attach link_attach = {
	.site_key = SITE_KEY_COOKIE,
	.kernel_attach_type = KPROBE_MULTI,
	.user_attach_type = UPROBE_MULTI,
	.compare = compare_files,
	.open = open_link,
	.count_missed = count_missed,
};

static bool fails_with(const struct link_attr *attr, int errnum)
{
	autoclose int link = syscall(SYS_bpf, BPF_LINK_CREATE, attr, sizeof(*attr));

	return link < 0 && errno == errnum;
}

static struct error *check_kernel(int program)
{
	struct link_attr attr = link_attr__for(program, true);

	attr.kernel.count = 1;
	attr.kernel.addresses = 1;
	if (!fails_with(&attr, EFAULT))
		return error__new(ERROR_UNSUPPORTED,
				  "This kernel has no kprobe_multi links (CONFIG_FPROBE).");
	return NULL;
}

static struct error *check_user(int program)
{
	struct link_attr attr = link_attr__for(program, false);
	const uint64_t offset = 0;

	attr.user.path = (uintptr_t) "/";
	attr.user.offsets = (uintptr_t)&offset;
	attr.user.count = 1;
	if (!fails_with(&attr, EBADF))
		return error__new(ERROR_UNSUPPORTED, "This kernel has no uprobe_multi links.");
	return NULL;
}

struct error *link_attach__check(bool in_kernel)
{
	autofree(code) code = code__new();
	autoclose int program = -1;

	code__return(code, 0);
	TRY(code__load_program(code, BPF_PROG_TYPE_KPROBE, in_kernel ? KPROBE_MULTI : UPROBE_MULTI,
			       &program));
	return in_kernel ? check_kernel(program) : check_user(program);
}
