/* What the running kernel and this user can do, found by trying each thing harmlessly. */
#pragma once

#include "util/attach/strategy.h"

/* Returns why @backend is closed to sites in the kernel, or to those in programs. For --check. */
must_check struct error *backend__check(enum backend backend, bool in_kernel);
/* Returns why kept probes in the kernel, or those at entries, would not fire. */
must_check struct error *kept_kprobes__check(void);
/* Returns why the strings of the kept @plan could overrun the kernel's buffer for a uprobe. */
must_check struct error *kept_strings__check(const struct plan *plan);

/* Fills in the features of @input as far as they matter, and returns its strategy. */
const struct strategy *strategy__for_running_kernel(struct arena *arena,
						    struct strategy_input *input);
