/* Looks for a file that belongs to one build, and takes no other. */
#pragma once

#include "util/target/internal.h"

struct file_search {
	struct target *target; /* gives the roots, and keeps the reasons for passing a file over */
	const char *build_id; /* or NULL, and then only @crc can tell */
	const uint32_t *crc; /* from a debug link, or NULL */
	bool needs_dwarf;
	struct elf_file *found; /* once set, further tries do nothing; the caller takes it */
};

/* Tries a path under --symfs, in the target's mount namespace, and in ours. */
void file_search__try(struct file_search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Tries the folders that hold files by build ID. */
void file_search__try_build_id(struct file_search *search);
void file_search__try_debuginfod(struct file_search *search);

/* The ERROR_NO_DEBUG for a target without a debug file. */
error_result struct error *target__no_debug_file(struct target *target);

/* Opens the file that dwz moved shared data to. *@ret is NULL if @file refers to none. */
must_check struct error *target__open_supplement(struct target *target, const struct elf_file *file,
						 struct elf_file **ret);
