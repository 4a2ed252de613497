/*
 * Puts build IDs into mapping records, so that perf does not name a recording's addresses from
 * another build of a file. The kernel's own attr.build_id would drop the inode, which live stacks
 * go by.
 */
#pragma once

#include "util/hit/records.h"

struct build_ids;

struct build_ids *build_ids__new(void);
void build_ids__free(struct build_ids *build_ids);

/* Leaves @record as it is if the file that it maps is gone, or has no build ID. */
void build_ids__fill_in(struct build_ids *build_ids, struct mmap2_record *record);
