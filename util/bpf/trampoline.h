/* The code that fetches a user program's arguments, from wherever the site that was hit keeps them.
 */
#pragma once

#include "util/bpf/dispatch.h"
#include "util/bpf/task_filter.h"

struct trampoline_context {
	const struct task_filter *task_filter;
	struct dispatch *dispatch;
	GArray *fds; /* an fd_list, for the tables that the code uses */
	/* From trampoline__create_calls(), if a user program at a return takes values from the
	 * entry. */
	int calls;
};

must_check struct error *trampoline__create_calls(int *ret);

/* Whether the user program of @event runs at its returns, although it is also probed at its calls.
 */
bool event__is_handled_at_return(const struct event *event);

/* For a tracepoint. Other tasks' hits pass, since the program's word holds for all its users. */
void trampoline__emit_task_filter(const struct task_filter *task_filter, struct code *code);

/* Emits the function that user program.h describes. Only with SITE_KEY_COOKIE do the cookies of
 * @sites count. */
must_check struct error *trampoline__emit(const struct trampoline_context *context,
					  const struct probe_list *sites, struct code *code);
