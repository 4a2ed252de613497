/*
 * An ELF file in private memory, whose headers have been checked against its size. A 32-bit file's
 * headers, symbols, dynamic entries and relocations are widened, so all have their Elf64 forms.
 */
#pragma once

#include <libelf.h>
#include <stdint.h>

#include "arch/arch.h"
#include "util/base/error.h"
#include "util/base/scope.h"

struct section {
	const char *name;
	Elf_Scn *handle; /* NULL for a segment that stands in for missing sections */
	Elf64_Shdr header; /* a module's sh_addr is made up */
	uint8_t *data; /* NULL if the file does not hold it */
	size_t size; /* of @data */
	bool is_inflated; /* then @data is ours to free */
};

struct elf_file {
	char *path;
	int fd; /* -1 if the bytes were decompressed */
	Elf *elf;
	uint8_t *bytes;
	size_t size;
	Elf64_Ehdr header;
	const struct arch *arch;
	GArray *sections; /* struct section, by index */
	const struct section *code; /* the largest section of code, or NULL */
	GArray *segments; /* Elf64_Phdr, the loaded ones */
	char *build_id; /* in hex, or NULL */
};

/* Also reads a file that is compressed as a whole. A missing one is an ERROR_NOT_FOUND. */
must_check struct error *elf_file__open(const char *path, struct elf_file **ret);
/* The same for compressed bytes; @name is for messages. */
must_check struct error *elf_file__unpack(const char *name, const uint8_t *bytes, size_t size,
					  struct elf_file **ret);
/* A section for elf_file__assemble(), whose header lacks only the name and the place. */
struct made_section {
	const char *name;
	Elf64_Shdr header;
	const GByteArray *data; /* NULL if the file does not hold it */
};

/* Makes a file in memory, for @model's CPU. The sections are numbered from 1. NULL if it is
 * invalid. */
struct elf_file *elf_file__assemble(const struct elf_file *model,
				    const struct made_section *sections, size_t count);
void elf_file__free(struct elf_file *file);
DEFINE_AUTOFREE(elf_file)

error_result struct error *elf_file__damaged(const struct elf_file *file, const char *why);

/* Each returns NULL if there is none. */
struct section *elf_file__section(const struct elf_file *file, const char *name);
struct section *elf_file__section_of_type(const struct elf_file *file, uint32_t type);
struct section *elf_file__section_number(const struct elf_file *file, size_t index);
const struct section *elf_file__section_at(const struct elf_file *file, uint64_t address);
/* The one with data that is called .debug_@name or .zdebug_@name. */
struct section *elf_file__debug_section(const struct elf_file *file, const char *name);

/* Gives the sections of a module's debug file the addresses that they have in @module. */
void elf_file__adopt_layout(struct elf_file *file, const struct elf_file *module);

/* Lets go of the pages of some bytes that were never written. They can still be read. */
void elf_file__release(const struct elf_file *file, const uint8_t *start, size_t size);

/* Returns the string at @offset, or "" if there is none. @strings may be NULL. */
const char *section__string(const struct section *strings, uint64_t offset);
/* Whether @section takes up addresses. */
bool section__is_loaded(const struct section *section);

bool section__is_compressed(const struct section *section);
/* Inflates the compressed ones among @sections side by side; libelf then sees them as plain. */
must_check struct error *elf_file__inflate(struct elf_file *file, GPtrArray *sections);
