/* Reads SDT notes, as <sys/sdt.h> writes them. */
#include <gelf.h>

#include "util/base/cursor.h"
#include "util/target/image.h"
#include "util/target/internal.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

static bool read_marker(struct cursor in, size_t word, const struct section *base,
			struct marker *marker)
{
	uint64_t linked_base, shift;

	marker->address = cursor__number(&in, word);
	linked_base = cursor__number(&in, word);
	marker->semaphore = cursor__number(&in, word);
	marker->provider = cursor__string(&in);
	marker->name = cursor__string(&in);
	marker->operands = cursor__left(&in) ? cursor__string(&in) : "";

	shift = base && linked_base ? base->header.sh_addr - linked_base : 0;
	marker->address += shift;
	if (marker->semaphore)
		marker->semaphore += shift;
	return !in.overran;
}

struct error *target__markers(struct target *target, GArray *markers)
{
	const struct elf_file *file = target->file;
	const struct section *notes = file ? elf_file__section(file, ".note.stapsdt") : NULL;
	const struct section *base = file ? elf_file__section(file, ".stapsdt.base") : NULL;
	Elf_Data *data = notes && notes->data ? elf_getdata(notes->handle, NULL) : NULL;

	for (size_t offset = 0; data && offset < data->d_size;) {
		const uint8_t *bytes = data->d_buf;
		struct marker marker;
		size_t owner, body;
		GElf_Nhdr note;

		offset = gelf_getnote(data, offset, &note, &owner, &body);
		if (!offset)
			return elf_file__damaged(file, "an SDT note is cut off");
		if (note.n_type != NOTE_TYPE || note.n_namesz != sizeof(NOTE_OWNER) ||
		    memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)))
			continue;
		if (!read_marker(cursor__over(bytes + body, note.n_descsz), file->arch->word_size,
				 base, &marker))
			return elf_file__damaged(file, "an SDT note is cut off");
		g_array_append_val(markers, marker);
	}
	return NULL;
}
