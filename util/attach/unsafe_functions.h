/* The kernel functions that a glob leaves out, since tracing itself runs them or stands on them. */
#pragma once

#include "util/bpf/offload.h"
#include "util/target/name_set.h"

struct name_set *unsafe_functions__new(void);
bool probe__is_unsafe(const struct probe *probe, const struct name_set *unsafe);
