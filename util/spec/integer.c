#include "util/spec/integer.h"

#include <glib.h>
#include <string.h>

static bool find_typedef(const char *name, struct integer_type *ret)
{
	static const char *const names[][4] = {
		{ "u8", "uint8_t", "s8", "int8_t" },
		{ "u16", "uint16_t", "s16", "int16_t" },
		{ "u32", "uint32_t", "s32", "int32_t" },
		{ "u64", "uint64_t", "s64", "int64_t" },
		{ "size_t", "uintptr_t", "ssize_t", "intptr_t" },
	};

	for (size_t row = 0; row < G_N_ELEMENTS(names); row++) {
		for (size_t column = 0; column < G_N_ELEMENTS(*names); column++) {
			if (!strcmp(name, names[row][column])) {
				*ret = (struct integer_type){ MIN(1U << row, 8), column >= 2 };
				return true;
			}
		}
	}
	return false;
}

bool integer_type__from_name(const char *name, struct integer_type *ret)
{
	g_auto(GStrv) words = g_strsplit(name, " ", 0);

	*ret = (struct integer_type){ 4, true };
	for (char **word = words; *word; word++) {
		if (!strcmp(*word, "unsigned"))
			ret->is_signed = false;
		else if (!strcmp(*word, "char"))
			ret->size = 1;
		else if (!strcmp(*word, "short"))
			ret->size = 2;
		else if (!strcmp(*word, "long"))
			ret->size = 8;
		else if (strcmp(*word, "int") != 0 && strcmp(*word, "signed") != 0)
			return find_typedef(name, ret);
	}
	return *words;
}
