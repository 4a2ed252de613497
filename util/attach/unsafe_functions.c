#include "util/attach/unsafe_functions.h"

#include <string.h>

/*
 * The kernel guards against recursion, but each guard costs a trap: with probes all over the path
 * that delivers a hit, or on the locks and clocks of every interrupt, a CPU never catches up.
 * Leading underscores do not count.
 */
static const char *const globs[] = {
	/* Taking and delivering a hit. */
	"*kprobe*",
	"*kretprobe*",
	"*rethook*",
	"*fprobe*",
	"*ftrace*",
	"trace_*",
	"tracing_*",
	"ring_buffer_*",
	"rb_wake_up_waiters",
	"perf_output_*",
	"perf_swevent_*",
	"perf_tp_event*",
	"perf_trace_*",
	"perf_event_output*",
	"perf_event_overflow",
	"perf_event_wakeup",
	"perf_event_header_*",
	"perf_event_pid_type",
	"perf_prepare_*",
	"perf_pending_*",
	"perf_callchain*",
	"get_perf_callchain",
	"*irq_work*",
	"unwind_*",
	"orc_*",
	"arch_stack_walk*",
	"*_nofault",
	"*_nofault_allowed",
	"copy_from_user_nmi",
	"*_exception_tables",
	"fixup_exception",
	"ex_handler_*",
	"text_poke*",
	/* Running a BPF program. */
	"bpf_prog_enter*",
	"bpf_prog_exit*",
	"bpf_prog_run*",
	"bpf_tramp_*",
	"bpf_get_*",
	"bpf_ktime_*",
	"bpf_probe_read*",
	"bpf_perf_event_*",
	"bpf_map_lookup_elem",
	"bpf_map_update_elem",
	"bpf_map_delete_elem",
	"htab_*",
	"migrate_disable",
	"migrate_enable",
	/* What all of the kernel stands on. */
	"rcu_*",
	"srcu_read_*",
	"ct_*",
	"preempt_count_*",
	"raw_spin_*",
	"raw_read_*",
	"raw_write_*",
	"*queued_spin_*",
	"lock_acquire",
	"lock_release",
	"lockdep_*",
	"sched_clock*",
	"local_clock*",
	"ktime_get*_fast_ns",
	"read_tsc",
	"kvm_clock_*",
	"pvclock_*",
	"native_*",
	"irq_enter*",
	"irq_exit*",
	"*_nmi",
	"nmi_*",
	/* Idle, where RCU does not watch. */
	"*cpu_idle*",
	"default_idle*",
	"cpuidle_enter*",
	"*intel_idle*",
	"acpi_idle_*",
	"*_safe_halt",
	"mwait_idle*",
	"poll_idle",
};

struct name_set *unsafe_functions__new(void)
{
	struct name_set *set = name_set__new();

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
		name_set__add(set, globs[i]);
	return set;
}

bool probe__is_unsafe(const struct probe *probe, const struct name_set *unsafe)
{
	const char *symbol = probe->site->symbol;
	g_autofree char *name = NULL;

	if (!probe->event->from_glob || probe->event->target->kind != TARGET_KERNEL || !symbol)
		return false;
	symbol += strspn(symbol, "_");
	name = g_strndup(symbol, strcspn(symbol, "."));
	return name_set__match(unsafe, &(struct name){ .text = name }, NULL);
}
