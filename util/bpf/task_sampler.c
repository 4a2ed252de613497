#include "util/bpf/task_sampler.h"

#include <bpf/libbpf.h>
#include <string.h>

#include "util/base/proc.h"
#include "util/bpf/load.h"
#include "util/target/kernel_btf.h"

enum {
	PID_NAMESPACE_LEVELS = 32
};

enum {
	TASK_PARENT,
	TASK_TGID,
	TASK_LEADER,
	TASK_PID,
	PID_LEVEL,
	PID_NUMBERS,
	UPID_NUMBER,
	UPID_NAMESPACE,
	NAMESPACE_COMMON,
	COMMON_INODE,
	MEMBER_COUNT
};

struct task_sample {
	uint64_t cgroup;
	uint32_t uid, ppid;
};

struct task_sampler {
	int offsets[MEMBER_COUNT];
	uint32_t pid_namespace; /* its inode, or 0 for the initial one */
	struct cgroup_paths *cgroups;
	int outputs;
	int programs[2]; /* for tracepoints and for probes; each -1 until it is needed */
};

struct error *task_sampler__new(struct task_sampler **ret)
{
	static const char *const names[MEMBER_COUNT][2] = {
		[TASK_PARENT] = { "task_struct", "real_parent" },
		[TASK_TGID] = { "task_struct", "tgid" },
		[TASK_LEADER] = { "task_struct", "group_leader" },
		[TASK_PID] = { "task_struct", "thread_pid" },
		[PID_LEVEL] = { "pid", "level" },
		[PID_NUMBERS] = { "pid", "numbers" },
		[UPID_NUMBER] = { "upid", "nr" },
		[UPID_NAMESPACE] = { "upid", "ns" },
		[NAMESPACE_COMMON] = { "pid_namespace", "ns" },
		[COMMON_INODE] = { "ns_common", "inum" },
	};
	autofree(task_sampler) sampler = g_new(struct task_sampler, 1);

	*sampler = (struct task_sampler){
		.pid_namespace = pid_namespace__is_initial() ? 0 : pid_namespace__id(),
		.outputs = -1,
		.programs = { -1, -1 },
	};
	if (!kernel_btf__find_offsets(names, MEMBER_COUNT, sampler->offsets))
		return error__new(ERROR_UNSUPPORTED, "The kernel has no BTF that describes tasks.");
	TRY(cgroup_paths__new(&sampler->cgroups));
	TRY(kernel_map__create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(int),
			       libbpf_num_possible_cpus(), &sampler->outputs));
	*ret = g_steal_pointer(&sampler);
	return NULL;
}

void task_sampler__free(struct task_sampler *sampler)
{
	if (!sampler)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(sampler->programs); i++)
		fd__close(&sampler->programs[i]);
	fd__close(&sampler->outputs);
	cgroup_paths__free(sampler->cgroups);
	g_free(sampler);
}

int task_sampler__outputs(const struct task_sampler *sampler)
{
	return sampler->outputs;
}

/* Replaces the struct pid in R0 with its number in the reader's namespace, or with 0. */
static void emit_pid_number(const struct task_sampler *sampler, struct code *code,
			    struct slot spare)
{
	const int *offsets = sampler->offsets;
	const int upid_size = offsets[UPID_NAMESPACE] + (int)sizeof(uint64_t);
	const struct slot pid = slot__plus(spare, 8);
	const struct label outside = code__label(code), done = code__label(code);

	code__store(code, pid, R0, 8);
	for (int level = 1; level <= PID_NAMESPACE_LEVELS; level++) {
		const int upid = offsets[PID_NUMBERS] + level * upid_size;
		const struct label next = code__label(code);

		code__load(code, R0, pid, 8);
		code__follow(code, offsets[PID_LEVEL], 4, spare);
		code__if(code, R0, BPF_JLT, level, outside);
		code__load(code, R0, pid, 8);
		code__follow(code, upid + offsets[UPID_NAMESPACE], 8, spare);
		code__follow(code, offsets[NAMESPACE_COMMON] + offsets[COMMON_INODE], 4, spare);
		code__set(code, R1, sampler->pid_namespace);
		code__if_reg(code, R0, BPF_JNE, R1, next);
		code__load(code, R0, pid, 8);
		code__follow(code, upid + offsets[UPID_NUMBER], 4, spare);
		code__goto(code, done);
		code__place(code, next);
	}
	code__place(code, outside);
	code__set(code, R0, 0);
	code__place(code, done);
}

static void emit_ppid(const struct task_sampler *sampler, struct code *code, struct slot spare)
{
	code__call(code, BPF_FUNC_get_current_task);
	code__follow(code, sampler->offsets[TASK_PARENT], 8, spare);
	if (!sampler->pid_namespace) {
		code__follow(code, sampler->offsets[TASK_TGID], 4, spare);
		return;
	}
	code__follow(code, sampler->offsets[TASK_LEADER], 8, spare);
	code__follow(code, sampler->offsets[TASK_PID], 8, spare);
	emit_pid_number(sampler, code, spare);
}

void task_sampler__emit_load(const struct task_sampler *sampler, enum expr_op op, struct code *code,
			     struct slot spare)
{
	if (op == EXPR_PPID) {
		emit_ppid(sampler, code, spare);
	} else if (op == EXPR_CGROUP) {
		code__call(code, BPF_FUNC_get_current_cgroup_id);
	} else {
		code__call(code, BPF_FUNC_get_current_uid_gid);
		code__extract(code, R0, 0, 32, false);
	}
}

void task_sampler__emit_send(const struct task_sampler *sampler, struct code *code,
			     enum reg context, struct slot spare)
{
	const struct slot rest = slot__plus(spare, sizeof(struct task_sample));

	task_sampler__emit_load(sampler, EXPR_CGROUP, code, rest);
	code__store(code, slot__plus(spare, offsetof(struct task_sample, cgroup)), R0, 8);
	task_sampler__emit_load(sampler, EXPR_UID, code, rest);
	code__store(code, slot__plus(spare, offsetof(struct task_sample, uid)), R0, 4);
	task_sampler__emit_load(sampler, EXPR_PPID, code, rest);
	code__store(code, slot__plus(spare, offsetof(struct task_sample, ppid)), R0, 4);
	code__move(code, R1, context);
	code__map(code, R2, sampler->outputs);
	code__set(code, R3, BPF_F_CURRENT_CPU);
	code__address(code, R4, spare);
	code__set(code, R5, sizeof(struct task_sample));
	code__call(code, BPF_FUNC_perf_event_output);
}

/* It lets every hit pass, since a program's result holds for all users of an event. */
static struct error *load(const struct task_sampler *sampler, struct task_filter *task_filter,
			  enum bpf_prog_type type, int *ret)
{
	autofree(code) code = code__new();
	const struct label done = code__label(code);

	TRY(task_filter__learn_tasks(task_filter));
	code__move(code, R6, R1);
	task_filter__emit(task_filter, code, done);
	task_sampler__emit_send(sampler, code, R6,
				code__reserve(code, 2 * sizeof(struct task_sample)));
	code__place(code, done);
	code__return(code, 1);
	return code__load_program(code, type, 0, ret);
}

struct error *task_sampler__program(struct task_sampler *sampler, struct task_filter *task_filter,
				    bool is_probe, int *ret)
{
	if (sampler->programs[is_probe] < 0)
		TRY(load(sampler, task_filter,
			 is_probe ? BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_TRACEPOINT,
			 &sampler->programs[is_probe]));
	*ret = sampler->programs[is_probe];
	return NULL;
}

struct error *task_sampler__decode(const struct task_sampler *sampler, const void *raw, size_t size,
				   const struct origin *origin, struct sink *sink)
{
	struct task_sample sample;

	if (size < sizeof(sample))
		return error__new(ERROR_DAMAGED, "A BPF program sent a damaged packet.");
	memcpy(&sample, raw, sizeof(sample));
	return sink__task(sink, origin,
			  &(struct task_info){ sample.uid, sample.ppid,
					       task_sampler__cgroup(sampler, sample.cgroup) });
}

const char *task_sampler__cgroup(const struct task_sampler *sampler, uint64_t id)
{
	return cgroup_paths__find(sampler->cgroups, id);
}
