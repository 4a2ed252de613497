#include "util/perf/describe.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/text.h"
#include "util/hit/records.h"

static const char *const type_names[] = {
	[1] = "PERF_RECORD_MMAP",
	"PERF_RECORD_LOST",
	"PERF_RECORD_COMM",
	"PERF_RECORD_EXIT",
	"PERF_RECORD_THROTTLE",
	"PERF_RECORD_UNTHROTTLE",
	"PERF_RECORD_FORK",
	"PERF_RECORD_READ",
	"PERF_RECORD_SAMPLE",
	"PERF_RECORD_MMAP2",
	"PERF_RECORD_AUX",
	"PERF_RECORD_ITRACE_START",
	"PERF_RECORD_LOST_SAMPLES",
	"PERF_RECORD_SWITCH",
	"PERF_RECORD_SWITCH_CPU_WIDE",
	"PERF_RECORD_NAMESPACES",
	"PERF_RECORD_KSYMBOL",
	"PERF_RECORD_BPF_EVENT",
	"PERF_RECORD_CGROUP",
	"PERF_RECORD_TEXT_POKE",
	"PERF_RECORD_AUX_OUTPUT_HW_ID",
	[64] = "PERF_RECORD_ATTR",
	"PERF_RECORD_EVENT_TYPE",
	"PERF_RECORD_TRACING_DATA",
	"PERF_RECORD_BUILD_ID",
	"PERF_RECORD_FINISHED_ROUND",
	"PERF_RECORD_ID_INDEX",
	"PERF_RECORD_AUXTRACE_INFO",
	"PERF_RECORD_AUXTRACE",
	"PERF_RECORD_AUXTRACE_ERROR",
	"PERF_RECORD_THREAD_MAP",
	"PERF_RECORD_CPU_MAP",
	"PERF_RECORD_STAT_CONFIG",
	"PERF_RECORD_STAT",
	"PERF_RECORD_STAT_ROUND",
	"PERF_RECORD_EVENT_UPDATE",
	"PERF_RECORD_TIME_CONV",
	"PERF_RECORD_FEATURE",
	"PERF_RECORD_COMPRESSED",
	"PERF_RECORD_FINISHED_INIT",
};

const char *record__type_name(uint32_t type)
{
	return type < G_N_ELEMENTS(type_names) ? type_names[type] : NULL;
}

/* Returns the name that ends the record, for the caller to append safely, or "". */
static const char *describe_fields(const struct perf_event_header *record, GString *out)
{
	const struct mmap_record *mmap = (const void *)record;
	const struct comm_record *comm = (const void *)record;
	const struct task_record *task = (const void *)record;
	const struct ksymbol_record *symbol = (const void *)record;
	const struct bpf_event_record *bpf = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		g_string_append_printf(
			out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64 "]: ", mmap->pid,
			mmap->tid, mmap->start, mmap->length, mmap->offset);
		return record->type == PERF_RECORD_MMAP
			       ? mmap->path
			       : ((const struct mmap2_record *)record)->path;
	case PERF_RECORD_COMM:
		g_string_append_printf(
			out, "%s %d/%d: ", record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "",
			comm->pid, comm->tid);
		return comm->comm;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		g_string_append_printf(out, " %d/%d, parent %d/%d", task->pid, task->tid,
				       task->ppid, task->ptid);
		return "";
	case PERF_RECORD_KSYMBOL:
		g_string_append_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ",
				       symbol->address, symbol->length, symbol->type,
				       symbol->flags);
		return symbol->name;
	case PERF_RECORD_BPF_EVENT:
		g_string_append_printf(out, " bpf event with type %u, flags %u, id %u", bpf->type,
				       bpf->flags, bpf->id);
		return "";
	case PERF_RECORD_LOST:
		g_string_append_printf(out, " %" PRIu64,
				       ((const struct lost_record *)record)->count);
		return "";
	case PERF_RECORD_LOST_SAMPLES:
		g_string_append_printf(out, " %" PRIu64,
				       ((const struct lost_samples_record *)record)->count);
		return "";
	default:
		g_string_append_printf(out, " of %u bytes", record->size);
		return "";
	}
}

void sideband__describe(const struct sideband *sideband, GString *out)
{
	const char *type = record__type_name(sideband->record->type), *name;

	if (type)
		g_string_append(out, type);
	else
		g_string_append_printf(out, "PERF_RECORD_%u", sideband->record->type);
	name = describe_fields(sideband->record, out);
	text__append_safe(out, name, strlen(name), "");
}

static void describe_number(const char *name, uint64_t number, GString *out)
{
	if (number)
		g_string_append_printf(
			out, number < 1 << 16 ? "\n  %-32s %" PRIu64 : "\n  %-32s %#" PRIx64, name,
			number);
}

static void describe_sample_type(uint64_t bits, GString *out)
{
	static const char *const names[] = {
		"IP",	     "TID",	   "TIME",   "ADDR",	  "READ",	"CALLCHAIN",
		"ID",	     "CPU",	   "PERIOD", "STREAM_ID", "RAW",	"BRANCH_STACK",
		"REGS_USER", "STACK_USER", "WEIGHT", "DATA_SRC",  "IDENTIFIER",
	};
	const char *separator = " ";

	g_string_append_printf(out, "\n  %-32s", "sample_type");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!(bits >> i & 1))
			continue;
		g_string_append_printf(out, "%s%s", separator, names[i]);
		separator = "|";
	}
}

void attr__describe(const struct perf_event_attr *attr, GString *out)
{
#define DESCRIBE(field) describe_number(#field, attr->field, out)
	g_string_append(out, "perf_event_attr:");
	DESCRIBE(type);
	DESCRIBE(size);
	DESCRIBE(config);
	DESCRIBE(sample_period);
	describe_sample_type(attr->sample_type, out);
	DESCRIBE(read_format);
	DESCRIBE(disabled);
	DESCRIBE(inherit);
	DESCRIBE(inherit_thread);
	DESCRIBE(enable_on_exec);
	DESCRIBE(mmap);
	DESCRIBE(comm);
	DESCRIBE(task);
	DESCRIBE(watermark);
	DESCRIBE(sample_id_all);
	DESCRIBE(exclude_callchain_user);
	DESCRIBE(mmap2);
	DESCRIBE(comm_exec);
	DESCRIBE(use_clockid);
	DESCRIBE(ksymbol);
	DESCRIBE(bpf_event);
	DESCRIBE(build_id);
	DESCRIBE(wakeup_events);
	DESCRIBE(sample_regs_user);
	DESCRIBE(sample_stack_user);
	DESCRIBE(clockid);
#undef DESCRIBE
}
