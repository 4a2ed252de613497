#include "util/target/file/compression.h"

#include <endian.h>
#include <gelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/base/parallel.h"

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define UNPACKED_FILE_LIMIT (2UL << 30)
#define SECTION_RATIO_LIMIT 2048 /* deflate cannot pass 1,032 */
#define BYTES_WORTH_A_THREAD (64 << 10)
#define HUGE_PAGE (2UL << 20)

enum outcome {
	DECODED,
	NEEDS_ROOM,
	UNDECODABLE
};

/* *@size is the room at @out, and then the size of the result. */
typedef enum outcome decoder(struct cursor in, uint8_t *out, size_t *size);

static enum outcome decode_xz(struct cursor in, uint8_t *out, size_t *size)
{
	uint64_t memory_limit = UNPACKED_FILE_LIMIT;
	size_t read = 0, room = *size;
	lzma_ret result;

	*size = 0;
	result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, in.at, &read, cursor__left(&in),
					   out, size, room);
	return result == LZMA_OK ? DECODED : result == LZMA_BUF_ERROR ? NEEDS_ROOM : UNDECODABLE;
}

static enum outcome decode_zstd(struct cursor in, uint8_t *out, size_t *size)
{
	*size = ZSTD_decompress(out, *size, in.at, cursor__left(&in));
	if (!ZSTD_isError(*size))
		return DECODED;
	return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : UNDECODABLE;
}

static enum outcome decode_deflate(typeof(libdeflate_zlib_decompress) *decompress, struct cursor in,
				   uint8_t *out, size_t *size)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	enum libdeflate_result result =
		state ? decompress(state, in.at, cursor__left(&in), out, *size, size)
		      : LIBDEFLATE_BAD_DATA;

	libdeflate_free_decompressor(state);
	if (result == LIBDEFLATE_SUCCESS)
		return DECODED;
	return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : UNDECODABLE;
}

static enum outcome decode_gzip(struct cursor in, uint8_t *out, size_t *size)
{
	return decode_deflate(libdeflate_gzip_decompress, in, out, size);
}

static enum outcome decode_zlib(struct cursor in, uint8_t *out, size_t *size)
{
	return decode_deflate(libdeflate_zlib_decompress, in, out, size);
}

static decoder *decoder_of_file(const uint8_t *bytes, size_t size)
{
	if (size < 6)
		return NULL;
	if (!memcmp(bytes, "\3757zXZ", 6))
		return decode_xz;
	if (bytes__number(bytes, 4) == ZSTD_MAGICNUMBER)
		return decode_zstd;
	return memcmp(bytes, "\37\213", 2) ? NULL : decode_gzip;
}

bool compression__is_packed(const uint8_t *bytes, size_t size)
{
	return decoder_of_file(bytes, size);
}

uint8_t *compression__unpack(const uint8_t *bytes, size_t size, size_t *unpacked_size)
{
	decoder *decode = decoder_of_file(bytes, size);
	enum outcome outcome = decode ? NEEDS_ROOM : UNDECODABLE;

	/* Room that is never written costs nothing, so the first guess is generous. */
	for (size_t room = size * 16; outcome == NEEDS_ROOM; room *= 4) {
		g_autofree uint8_t *out = NULL;

		*unpacked_size = MIN(room, UNPACKED_FILE_LIMIT);
		out = g_try_malloc(*unpacked_size);
		outcome = out ? decode(cursor__over(bytes, size), out, unpacked_size) : UNDECODABLE;
		if (outcome == DECODED)
			return g_steal_pointer(&out);
		if (room >= UNPACKED_FILE_LIMIT)
			break;
	}
	return NULL;
}

bool section__is_compressed(const struct section *section)
{
	if (!section->data || section->is_inflated)
		return false;
	return section->header.sh_flags & SHF_COMPRESSED ||
	       (g_str_has_prefix(section->name, ".zdebug") && section->size > 4 &&
		!memcmp(section->data, "ZLIB", 4));
}

static decoder *read_section_header(const struct section *section, struct cursor *in, size_t *size)
{
	uint32_t type = cursor__number(in, 4);

	if (!(section->header.sh_flags & SHF_COMPRESSED)) {
		*size = be64toh(cursor__number(in, 8));
		return decode_zlib;
	}
	cursor__skip(in, 4);
	*size = cursor__number(in, 8);
	cursor__skip(in, 8);
	return type == ELFCOMPRESS_ZLIB ? decode_zlib : type == COMPRESS_ZSTD ? decode_zstd : NULL;
}

/* Faulting small pages in would take a third of the time. */
static uint8_t *allocate_in_huge_pages(size_t size)
{
	void *memory;

	if (size < HUGE_PAGE)
		return g_try_malloc(size);
	if (posix_memalign(&memory, HUGE_PAGE, size))
		return NULL;
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

struct inflation {
	const struct elf_file *file;
	GPtrArray *sections;
};

static void inflate_section(size_t index, void *context)
{
	const struct inflation *inflation = context;
	struct section *section = inflation->sections->pdata[index];
	struct cursor in = cursor__over(section->data, section->size);
	size_t size, promised;
	decoder *decode = read_section_header(section, &in, &promised);
	g_autofree uint8_t *out = NULL;

	if (!decode || in.overran || promised / SECTION_RATIO_LIMIT > section->size)
		return;
	size = promised;
	out = allocate_in_huge_pages(size);
	if (!out || decode(in, out, &size) != DECODED || size != promised)
		return;
	elf_file__release(inflation->file, section->data, section->size);
	section->data = g_steal_pointer(&out);
	section->size = size;
	section->is_inflated = true;
}

/* libdw takes the cooked data in older versions of elfutils, and the raw data in newer ones. */
static bool show_to_libelf(const struct section *section)
{
	Elf_Data *views[] = { elf_getdata(section->handle, NULL),
			      elf_rawdata(section->handle, NULL) };
	Elf64_Shdr *header = elf64_getshdr(section->handle);

	if (!views[0] || !views[1] || !header)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		views[i]->d_buf = section->data;
		views[i]->d_size = section->size;
		views[i]->d_type = ELF_T_BYTE;
	}
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return true;
}

static int largest_first(const void *a, const void *b)
{
	return COMPARE((*(struct section *const *)b)->size, (*(struct section *const *)a)->size);
}

struct error *elf_file__inflate(struct elf_file *file, GPtrArray *sections)
{
	g_autoptr(GPtrArray) compressed = g_ptr_array_new();
	struct inflation inflation = { file, compressed };
	size_t total = 0;

	ptr_array_for_each (struct section, section, sections) {
		if (section__is_compressed(section)) {
			g_ptr_array_add(compressed, section);
			total += section->size;
		}
	}
	g_ptr_array_sort(compressed, largest_first);
	parallel__for_each(compressed->len, total / BYTES_WORTH_A_THREAD, inflate_section,
			   &inflation);
	ptr_array_for_each (struct section, section, compressed)
		if (!section->is_inflated || !show_to_libelf(section))
			return elf_file__damaged(file, "a section cannot be decompressed");
	return NULL;
}
