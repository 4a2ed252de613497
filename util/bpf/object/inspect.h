/*
 * What libbpf does not tell about an object file, or tells badly. It follows the references in BTF
 * and in relocations unchecked, so a child process tries each of its steps first.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"

/* Fails unless @path is a BPF object of a form that libbpf takes. The license may be "". */
must_check struct error *object_file__inspect(const char *path, struct arena *arena,
					      const char **license);

/* Fails if libbpf would crash or hang on loading @path. It needs the right to load BPF. */
must_check struct error *object_file__try_relocating(const char *path);
