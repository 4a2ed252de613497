/* Side-band records made from /proc, /sys and the kernel's list of BPF programs. */
#include "util/perf/synthesize.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/target/file/build_id.h"
#include "util/target/procfs/kallsyms.h"
#include "util/target/procfs/running.h"

enum {
	USUAL_KERNEL_TEXT_SIZE = 32 << 20,
	KERNEL_HEAD_SIZE =
		64 << 10, /* the most that lies between _text and iomem's "Kernel code" */
	FUNCTION_LIMIT = 256, /* the kernel's BPF_MAX_SUBPROGS */
};

void mmap2_record__set_build_id(struct mmap2_record *record, const char *hex)
{
	uint8_t bytes[sizeof(record->build_id)] = { 0 };
	const size_t size = build_id__to_bytes(hex, bytes, sizeof(bytes));

	if (!size)
		return;
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->build_id_size = size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memcpy(record->build_id, bytes, sizeof(bytes));
}

struct error *synthesize__record(struct sink *sink, const struct origin *origin, const void *head,
				 size_t size, const char *name)
{
	const size_t length = name ? strnlen(name, PATH_MAX) : 0;
	const size_t total = name ? (size + length + 8) & ~7UL : size;
	g_autofree struct perf_event_header *record = g_malloc0(total);

	memcpy(record, head, size);
	if (length)
		memcpy((char *)record + size, name, length);
	record->size = total;
	return sink__sideband(sink, &(struct sideband){ *origin, record, total });
}

/* Takes the number at *@text, and the character after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += !!**text;
	return number;
}

static struct error *synthesize__comm(struct sink *sink, pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/comm", pid, tid);
	const struct comm_record record = { { .type = PERF_RECORD_COMM }, pid, tid };
	autofree(seq_file) file = seq_file__open(path);
	const char *comm = file ? seq_file__line(file) : NULL;

	if (!comm)
		return NULL;
	return synthesize__record(sink, &(struct origin){ .pid = pid, .tid = tid }, &record,
				  sizeof(record), comm);
}

/* @line is "START-END r-xp OFFSET MAJOR:MINOR INODE PATH". */
static struct error *synthesize__mapping(struct sink *sink, pid_t pid, char *line)
{
	struct mmap2_record record = { .header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
				       .pid = pid,
				       .tid = pid };

	record.start = take_number(&line, 16);
	record.length = take_number(&line, 16) - record.start;
	if (strlen(line) < 5 || line[2] != 'x')
		return NULL;
	record.protection =
		PROT_EXEC | (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0);
	record.flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 5;
	record.offset = take_number(&line, 16);
	record.major = take_number(&line, 16);
	record.minor = take_number(&line, 16);
	record.inode = take_number(&line, 10);
	line += strspn(line, " ");
	return synthesize__record(sink, &(struct origin){ .pid = pid, .tid = pid }, &record,
				  sizeof(record), *line ? line : "//anon");
}

struct error *synthesize__process(struct sink *sink, pid_t pid)
{
	g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid);
	g_autoptr(GArray) tids = proc__list("/proc/%d/task", pid);
	autofree(seq_file) maps = seq_file__open(maps_path);

	array_for_each (const pid_t, tid, tids)
		TRY(synthesize__comm(sink, pid, *tid));
	for (char *line; maps && (line = seq_file__line(maps));)
		TRY(synthesize__mapping(sink, pid, line));
	return NULL;
}

/* With its build ID, a reader on another machine does not take its own kernel for this one. */
static struct error *synthesize__kernel_code(struct sink *sink, const char *module, uint64_t start,
					     uint64_t length)
{
	g_autofree char *name = module ? g_strdup_printf("[%s]", module) : NULL;
	g_autofree char *build_id = running__build_id(module);
	struct mmap2_record record = { .header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_KERNEL, 0 },
				       .pid = -1,
				       .start = start,
				       .length = length,
				       .offset = module ? 0 : start,
				       .protection = PROT_READ | PROT_EXEC };

	if (!start)
		return NULL;
	mmap2_record__set_build_id(&record, build_id);
	return synthesize__record(sink, &(struct origin){ .pid = -1 }, &record, sizeof(record),
				  name ?: KERNEL_MAPPING_PATH);
}

static bool find_text(const struct kallsyms_line *line, void *address)
{
	if (strcmp(line->name, "_text") != 0)
		return true;
	*(uint64_t *)address = line->address;
	return false;
}

/* _etext would cost a read of nearly all of kallsyms. */
static uint64_t kernel_text_size(void)
{
	autofree(seq_file) regions = seq_file__open("/proc/iomem");

	for (char *line; regions && (line = seq_file__line(regions));) {
		uint64_t first = take_number(&line, 16), last = take_number(&line, 16);

		if (!strcmp(line, ": Kernel code") && last > first)
			return last - first + 1 + KERNEL_HEAD_SIZE;
	}
	return USUAL_KERNEL_TEXT_SIZE;
}

struct error *synthesize__kernel(struct sink *sink)
{
	g_autoptr(GArray) modules = running__modules();
	uint64_t text = 0;

	error__free(kallsyms__read(find_text, &text));
	TRY(synthesize__kernel_code(sink, NULL, text, kernel_text_size()));
	array_for_each (const struct loaded_module, module, modules)
		TRY(synthesize__kernel_code(sink, module->name, module->address, module->size));
	return NULL;
}

struct prog_info {
	struct bpf_prog_info info;
	uint64_t addresses[FUNCTION_LIMIT];
	uint32_t lengths[FUNCTION_LIMIT];
	uint8_t tags[FUNCTION_LIMIT][BPF_TAG_SIZE];
	struct bpf_func_info functions[FUNCTION_LIMIT];
};

static bool prog_info__read(struct prog_info *program, uint32_t id)
{
	autoclose int fd = bpf_prog_get_fd_by_id(id);
	uint32_t size = sizeof(program->info);

	program->info = (struct bpf_prog_info){
		.nr_jited_ksyms = FUNCTION_LIMIT,
		.jited_ksyms = (uintptr_t)program->addresses,
		.nr_jited_func_lens = FUNCTION_LIMIT,
		.jited_func_lens = (uintptr_t)program->lengths,
		.nr_prog_tags = FUNCTION_LIMIT,
		.prog_tags = (uintptr_t)program->tags,
		.nr_func_info = FUNCTION_LIMIT,
		.func_info_rec_size = sizeof(struct bpf_func_info),
		.func_info = (uintptr_t)program->functions,
	};
	return fd >= 0 && !bpf_obj_get_info_by_fd(fd, &program->info, &size);
}

/* As kallsyms has it: bpf_prog_TAG_NAME. */
static char *prog_info__symbol(const struct prog_info *program, size_t function,
			       const struct btf *btf)
{
	const struct btf_type *type =
		btf && function < program->info.nr_func_info
			? btf__type_by_id(btf, program->functions[function].type_id)
			: NULL;
	const char *name = type ? btf__name_by_offset(btf, type->name_off) : program->info.name;
	g_autofree char *tag = build_id__to_hex(program->tags[function], BPF_TAG_SIZE);

	return g_strconcat("bpf_prog_", tag, name && *name ? "_" : NULL, name, NULL);
}

static struct error *synthesize__functions(struct sink *sink, const struct prog_info *program,
					   const struct btf *btf)
{
	for (size_t i = 0; i < MIN(program->info.nr_jited_ksyms, FUNCTION_LIMIT); i++) {
		g_autofree char *name = prog_info__symbol(program, i, btf);
		const struct ksymbol_record record = { .header.type = PERF_RECORD_KSYMBOL,
						       .address = program->addresses[i],
						       .length = program->lengths[i],
						       .type = PERF_RECORD_KSYMBOL_TYPE_BPF };

		if (record.address)
			TRY(synthesize__record(sink, &(struct origin){ 0 }, &record, sizeof(record),
					       name));
	}
	return NULL;
}

static struct error *synthesize__program(struct sink *sink, uint32_t id)
{
	g_autofree struct prog_info *program = g_new0(struct prog_info, 1);
	struct bpf_event_record record = { .header.type = PERF_RECORD_BPF_EVENT,
					   .type = PERF_BPF_EVENT_PROG_LOAD,
					   .id = id };
	struct error *err;
	struct btf *btf;

	if (!prog_info__read(program, id))
		return NULL; /* unloaded meanwhile */
	btf = program->info.btf_id ? btf__load_from_kernel_by_id(program->info.btf_id) : NULL;
	err = synthesize__functions(sink, program, btf);
	btf__free(btf);
	memcpy(record.tag, program->info.tag, sizeof(record.tag));
	return err
		       ?: synthesize__record(sink, &(struct origin){ 0 }, &record, sizeof(record),
					     NULL);
}

struct error *synthesize__bpf_programs(struct sink *sink)
{
	for (uint32_t id = 0; !bpf_prog_get_next_id(id, &id);)
		TRY(synthesize__program(sink, id));
	return NULL;
}
