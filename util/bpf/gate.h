/*
 * A BPF program runs for every task that hits its sites. The gate lets through those of the
 * traced tasks, between its opening and its closing.
 */
#pragma once

#include "util/bpf/code.h"
#include "util/hit/hit.h"
#include "util/hit/traced_tasks.h"

struct gate;

/* It is closed at first. */
must_check struct error *gate__new(const struct traced_tasks *traced, struct gate **ret);
void gate__free(struct gate *gate);
DEFINE_AUTOFREE(gate)

/* Readies it for gate__emit(). A traced command must not have reached its exec yet. */
must_check struct error *gate__learn_tasks(struct gate *gate);

/* Goes to @outside unless the hit counts. It spoils R0 to R5. */
void gate__emit(const struct gate *gate, struct code *code, struct label outside);
/* The same for a program that only traced tasks reach. */
void gate__emit_switch(const struct gate *gate, struct code *code, struct label closed);

void gate__set_open(struct gate *gate, bool is_open);

/*
 * Probes that are placed in one process belong to its first thread. If another thread calls exec,
 * it takes that one's place, and the new program has none. After this, that is reported as a loss.
 */
must_check struct error *gate__watch_thread_execs(struct gate *gate);

/* Reports those, and the tasks of a command that found no room in the table. */
must_check struct error *gate__collect(struct gate *gate, struct sink *sink);
