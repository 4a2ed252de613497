/*
 * BPF ring buffers, in which a hit costs the traced thread a quarter of what it does in perf's
 * rings. They bring no kernel stacks, and IDs only as the initial PID namespace has them.
 */
#pragma once

#include "util/bpf/code.h"
#include "util/perf/rings.h"

enum {
	RINGBUF_HEADER_SIZE = 24,
	RINGBUF_RECORD_LIMIT = 32 << 10, /* with that header */
};

struct ringbufs;

/* They are read as queues of @rings, and each record goes to @decoder. */
must_check struct error *ringbufs__new(struct rings *rings, struct sample_decoder *decoder,
				       struct ringbufs **ret);
void ringbufs__free(struct ringbufs *ringbufs);
DEFINE_AUTOFREE(ringbufs)

/*
 * Sends the R5 bytes at @record, before which there is room for the header. It spoils R0 to R5, R8
 * and R9.
 */
void ringbufs__emit_send(const struct ringbufs *ringbufs, struct code *code, struct slot record);

/* Once they are drained: reports the losses that no later record has told of. */
must_check struct error *ringbufs__pass_lost(struct ringbufs *ringbufs, struct sink *sink);
