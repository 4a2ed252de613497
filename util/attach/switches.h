/* The kernel's switches that silence probes without an error. */
#pragma once

#include "util/attach/attachment.h"

enum kernel_switch {
	SWITCH_FTRACE, /* for links, the function tracer, and kprobes on an ftrace site */
	SWITCH_KPROBES,
};

/* Fails, with the way out, if it is known to be off. */
must_check struct error *kernel_switch__check(enum kernel_switch which);
/* Whether a kprobe at a function's entry would stay silent. */
bool kprobes__miss_entries(void);

/* Reports a loss, once, if the switch is off or is set at any time in the run. */
void attachment__watch_switch(struct attachment *attachment, enum kernel_switch which);
