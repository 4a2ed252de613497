/* Compressed files and sections. */
#pragma once

#include "util/target/file/elf_file.h"

/* Whether @bytes start as xz, zstd or gzip does. */
bool compression__is_packed(const uint8_t *bytes, size_t size);
/* Returns what they unpack to, for the caller to free, or NULL if they are damaged. */
uint8_t *compression__unpack(const uint8_t *bytes, size_t size, size_t *unpacked_size);

bool section__is_compressed(const struct section *section);
/* Inflates the compressed ones among @sections side by side; libelf then sees them as plain. */
must_check struct error *elf_file__inflate(struct elf_file *file, GPtrArray *sections);
