/*
 * A back end gets all its probes in one call. They are in the plan's order, mix all targets and
 * roles, have one user program or none, and outlive the batches. It hands over its batches with
 * attachment__add(), and the sites that the kernel will not take with attachment__refuse(). After
 * an error the batches that it added are freed, and the next back end gets all the probes.
 */
#pragma once

#include "util/attach/attachment.h"

typedef struct error *backend_attach(struct attachment *attachment, enum backend backend,
				     const struct probe *probes, size_t count);

must_check backend_attach multi_attach__attach, ftrace__attach, probe_events__attach;

must_check struct error *ftrace__check(bool in_kernel);
