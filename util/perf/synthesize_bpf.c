/* Sideband for the BPF programs that were loaded before the run. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <string.h>

#include "util/hit/records.h"
#include "util/perf/synthesize.h"

enum {
	FUNCTION_LIMIT = 256 /* the kernel's BPF_MAX_SUBPROGS */
};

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
	GString *symbol = g_string_new("bpf_prog_");

	for (size_t i = 0; i < BPF_TAG_SIZE; i++)
		g_string_append_printf(symbol, "%02x", program->tags[function][i]);
	if (name && *name)
		g_string_append_printf(symbol, "_%s", name);
	return g_string_free(symbol, FALSE);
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
