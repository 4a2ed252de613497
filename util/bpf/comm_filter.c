/*
 * The glob runs as a bit-parallel automaton (shift-and). Bit N of its state says that the name so
 * far matches the glob up to its Nth element that takes a character. A `*` lets a bit stay.
 */
#include "util/bpf/comm_filter.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/bpf/dispatch.h"
#include "util/bpf/load.h"
#include "util/hit/records.h"

enum field {
	TASK_LEADER,
	TASK_COMM,
	FIELD_COUNT
};

struct comm_filter {
	struct shared_memory masks; /* a uint32_t for each byte: the elements that take it */
	uint32_t stars, last;
	bool has_offsets;
	int offsets[FIELD_COUNT];
};

/* A `]` right after the opening is a member, and so is a class such as [:digit:]. */
static size_t element_length(const char *glob)
{
	const char *at = glob + 1;

	if (*glob != '[')
		return *glob == '\\' && *at ? 2 : 1;
	at += *at == '!' || *at == '^';
	for (at += *at == ']'; *at && *at != ']'; at++) {
		if (g_str_has_prefix(at, "[:") && strstr(at, ":]"))
			at = strstr(at, ":]") + 1;
		else
			at += *at == '\\' && at[1];
	}
	return *at ? (size_t)(at + 1 - glob) : 1;
}

static void comm_filter__compile(struct comm_filter *filter, const char *glob)
{
	uint32_t *masks = filter->masks.data;

	/* No name reaches the element after the last that fits. */
	for (filter->last = 1; *glob && filter->last < 1U << COMM_SIZE;
	     glob += element_length(glob)) {
		g_autofree char *element = g_strndup(glob, element_length(glob));

		if (*glob == '*') {
			filter->stars |= filter->last;
			continue;
		}
		filter->last <<= 1;
		for (int byte = 1; byte <= UINT8_MAX; byte++)
			if (glob__match(element, (const char[]){ (char)byte, '\0' }))
				masks[byte] |= filter->last;
	}
}

struct error *comm_filter__new(const char *glob, struct comm_filter **ret)
{
	static const char *const names[FIELD_COUNT][2] = {
		[TASK_LEADER] = { "task_struct", "group_leader" },
		[TASK_COMM] = { "task_struct", "comm" },
	};
	autofree(comm_filter) filter = g_new0(struct comm_filter, 1);

	TRY(shared_memory__init(&filter->masks, (UINT8_MAX + 1) * sizeof(uint32_t)));
	comm_filter__compile(filter, glob);
	filter->has_offsets = kernel_btf__find_offsets(names, FIELD_COUNT, filter->offsets);
	*ret = g_steal_pointer(&filter);
	return NULL;
}

void comm_filter__free(struct comm_filter *filter)
{
	if (filter)
		shared_memory__exit(&filter->masks);
	g_free(filter);
}

/* Reads a member of the structure at R0. */
static void emit_read(struct code *code, struct slot to, int offset, size_t size)
{
	code__move(code, R3, R0);
	code__alu(code, R3, BPF_ADD, offset);
	code__address(code, R1, to);
	code__set(code, R2, size);
	code__call(code, BPF_FUNC_probe_read_kernel);
}

/* Without BTF, the thread's own name has to do. */
static void emit_name(const struct comm_filter *filter, struct code *code, struct slot buffer)
{
	if (!filter->has_offsets) {
		code__address(code, R1, buffer);
		code__set(code, R2, COMM_SIZE);
		code__call(code, BPF_FUNC_get_current_comm);
		return;
	}
	code__call(code, BPF_FUNC_get_current_task);
	emit_read(code, buffer, filter->offsets[TASK_LEADER], 8);
	code__load(code, R0, buffer, 8);
	emit_read(code, buffer, filter->offsets[TASK_COMM], COMM_SIZE);
}

void comm_filter__emit(const struct comm_filter *filter, struct code *code, struct slot buffer,
		       struct label other)
{
	const struct label end = code__label(code);

	emit_name(filter, code, buffer);
	code__map_value(code, R3, filter->masks.map, 0);
	code__set(code, R0, 1);
	for (int i = 0; i < COMM_SIZE - 1; i++) {
		code__load(code, R1, slot__plus(buffer, i), 1);
		code__if(code, R1, BPF_JEQ, 0, end);
		code__alu(code, R1, BPF_LSH, 2);
		code__move(code, R2, R3);
		code__alu_reg(code, R2, BPF_ADD, R1);
		code__load(code, R2, slot__at(R2, 0), sizeof(uint32_t));
		code__move(code, R1, R0);
		code__alu(code, R1, BPF_LSH, 1);
		code__alu_reg(code, R1, BPF_AND, R2);
		code__alu(code, R0, BPF_AND, filter->stars);
		code__alu_reg(code, R0, BPF_OR, R1);
		code__if(code, R0, BPF_JEQ, 0, other);
	}
	code__place(code, end);
	code__alu(code, R0, BPF_AND, filter->last);
	code__if(code, R0, BPF_JEQ, 0, other);
}
