#include "util/target/file/build_id.h"

#include <elfutils/libdwelf.h>
#include <glib.h>

char *build_id__of_elf(Elf *elf)
{
	const void *id;
	const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	return size > 1 ? build_id__to_hex(id, size) : NULL;
}

char *build_id__in_notes(struct cursor in)
{
	while (cursor__left(&in)) {
		uint64_t name_size = cursor__number(&in, 4);
		uint64_t size = cursor__number(&in, 4);
		uint64_t type = cursor__number(&in, 4);
		const uint8_t *name = in.at, *id;

		cursor__skip(&in, (name_size + 3) & ~3UL);
		id = in.at;
		if (!cursor__skip(&in, (size + 3) & ~3UL) || in.overran)
			break;
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4) && size)
			return build_id__to_hex(id, size);
	}
	return NULL;
}

char *build_id__to_hex(const uint8_t *bytes, size_t size)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", bytes[i]);
	return g_string_free(hex, false);
}

size_t build_id__to_bytes(const char *hex, uint8_t *bytes, size_t room)
{
	const size_t size = hex && strlen(hex) / 2 <= room ? strlen(hex) / 2 : 0;

	for (size_t i = 0; i < size; i++)
		bytes[i] = g_ascii_xdigit_value(hex[2 * i]) * 16 +
			   g_ascii_xdigit_value(hex[2 * i + 1]);
	return size;
}
