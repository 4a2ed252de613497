/* Gives a stripped Go program the debug file that its .gopclntab amounts to. */
#pragma once

#include "util/target/file/elf_file.h"

/* Its DW_AT_producer, which tells that it describes no variables or types. */
#define PRODUCER_GOPCLNTAB ".gopclntab"

/* Returns NULL for any other program. */
struct elf_file *go_debug_file__make(const struct elf_file *program);
