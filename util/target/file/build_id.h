/* GNU build IDs, as lower-case hex. The caller frees each string, which is NULL without an ID. */
#pragma once

#include <libelf.h>

#include "util/base/cursor.h"

char *build_id__of_elf(Elf *elf);
char *build_id__in_notes(struct cursor in);

char *build_id__to_hex(const uint8_t *bytes, size_t size);
/* Returns the number of bytes, or 0 if @hex is NULL or they do not fit in @room. */
size_t build_id__to_bytes(const char *hex, uint8_t *bytes, size_t room);
