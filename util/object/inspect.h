/* What libbpf does not tell about an object file, or tells badly. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"

/* Fails unless @path is a BPF object of a form that libbpf takes. The license may be "". */
must_check struct error *object_file__inspect(const char *path, struct arena *arena,
					      const char **license);
