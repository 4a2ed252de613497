/* The code that fetches a callee's arguments, from wherever the site that was hit keeps them. */
#pragma once

#include "util/bpf/dispatch.h"
#include "util/bpf/gate.h"

struct prologue_context {
	const struct gate *gate;
	struct dispatch *dispatch;
	GArray *fds; /* an fd_list, for the tables that the code uses */
	/* From prologue__create_calls(), if a callee at a return takes values from the entry. */
	int calls;
};

must_check struct error *prologue__create_calls(int *ret);

/* Whether the callee of @event runs at its returns, although it is also probed at its calls. */
bool event__is_handled_at_return(const struct event *event);

/* For a tracepoint. Other tasks' hits pass, since the program's word holds for all its users. */
void prologue__emit_gate(const struct gate *gate, struct code *code);

/* Emits the function that callee.h describes. Only with CLUE_COOKIE do the tags of @sites count. */
must_check struct error *prologue__emit(const struct prologue_context *context,
					const struct tagged_probes *sites, struct code *code);
