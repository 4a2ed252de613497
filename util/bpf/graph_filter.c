/* There is a byte for each thread ID. The idle tasks all have ID 0, so that byte is the switch. */
#include "util/bpf/graph_filter.h"

#include "util/base/proc.h"

struct error *graph_filter__init(struct graph_filter *filter)
{
	return filter->memory.data ? NULL : shared_memory__init(&filter->memory, PID_LIMIT);
}

void graph_filter__exit(struct graph_filter *filter)
{
	shared_memory__exit(&filter->memory);
}

void graph_filter__enable(struct graph_filter *filter)
{
	if (filter->memory.data)
		*(volatile uint8_t *)filter->memory.data = true;
}

void graph_filter__emit(const struct graph_filter *filter, enum graph_role role, struct code *code,
			struct label outside)
{
	const struct label done = code__label(code);

	code__call(code, BPF_FUNC_get_current_pid_tgid);
	code__alu(code, R0, BPF_AND, PID_LIMIT - 1);
	code__if(code, R0, BPF_JEQ, 0, done);
	code__map_value(code, R1, filter->memory.map, 0);
	code__load(code, R2, slot__at(R1, 0), 1);
	code__if(code, R2, BPF_JEQ, 0, done);
	code__alu_reg(code, R1, BPF_ADD, R0);
	code__load(code, R2, slot__at(R1, 0), 1);
	if (role != GRAPH_OPENS)
		code__if(code, R2, BPF_JEQ, 0, role == GRAPH_BELOW ? outside : done);
	if (role != GRAPH_BELOW) {
		/* A count that has overflowed stays. */
		code__if(code, R2, BPF_JEQ, UINT8_MAX, done);
		code__alu(code, R2, BPF_ADD, role == GRAPH_OPENS ? 1 : -1);
		code__store(code, slot__at(R1, 0), R2, 1);
	}
	code__place(code, done);
}
