/*
 * Opens an ELF file, checks its headers once, and finds its sections. Compressed files and sections
 * are inflated here and not by libelf, since libdeflate on several threads is many times faster.
 */
#include "util/target/file/elf_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/base/parallel.h"
#include "util/target/file/build_id.h"

struct section *elf_file__section(const struct elf_file *file, const char *name)
{
	array_for_each (struct section, section, file->sections)
		if (!strcmp(section->name, name))
			return section;
	return NULL;
}

struct section *elf_file__section_of_type(const struct elf_file *file, uint32_t type)
{
	array_for_each (struct section, section, file->sections)
		if (section->header.sh_type == type && section->data)
			return section;
	return NULL;
}

struct section *elf_file__section_number(const struct elf_file *file, size_t index)
{
	if (index >= file->sections->len)
		return NULL;
	return &g_array_index(file->sections, struct section, index);
}

bool section__is_loaded(const struct section *section)
{
	const Elf64_Shdr *header = &section->header;

	/* .tbss shares its addresses with whatever follows it. */
	return header->sh_flags & SHF_ALLOC &&
	       !(header->sh_flags & SHF_TLS && header->sh_type == SHT_NOBITS);
}

static bool section__covers(const struct section *section, uint64_t address)
{
	return address - section->header.sh_addr < section->header.sh_size &&
	       section__is_loaded(section);
}

const struct section *elf_file__section_at(const struct elf_file *file, uint64_t address)
{
	if (file->code && section__covers(file->code, address))
		return file->code;
	array_for_each (const struct section, section, file->sections)
		if (section__covers(section, address))
			return section;
	return NULL;
}

struct section *elf_file__debug_section(const struct elf_file *file, const char *name)
{
	array_for_each (struct section, section, file->sections) {
		const char *rest = section->name;

		if (!section->data || *rest++ != '.')
			continue;
		rest += *rest == 'z';
		if (g_str_has_prefix(rest, "debug_") && !strcmp(rest + strlen("debug_"), name))
			return section;
	}
	return NULL;
}

const char *section__string(const struct section *strings, uint64_t offset)
{
	if (!strings || offset >= strings->size || strings->data[strings->size - 1])
		return "";
	return (const char *)strings->data + offset;
}

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define UNPACKED_FILE_LIMIT (2UL << 30)
#define SECTION_RATIO_LIMIT 2048 /* deflate cannot pass 1,032 */
#define BYTES_WORTH_A_THREAD (64 << 10)
#define HUGE_PAGE (2UL << 20)

enum decoding {
	DECODED,
	NEEDS_ROOM,
	UNDECODABLE
};

/* *@size is the room at @out, and then the size of the result. */
typedef enum decoding decoder(struct cursor in, uint8_t *out, size_t *size);

static enum decoding decode_xz(struct cursor in, uint8_t *out, size_t *size)
{
	uint64_t memory_limit = UNPACKED_FILE_LIMIT;
	size_t read = 0, room = *size;
	lzma_ret result;

	*size = 0;
	result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, in.at, &read, cursor__left(&in),
					   out, size, room);
	return result == LZMA_OK ? DECODED : result == LZMA_BUF_ERROR ? NEEDS_ROOM : UNDECODABLE;
}

static enum decoding decode_zstd(struct cursor in, uint8_t *out, size_t *size)
{
	*size = ZSTD_decompress(out, *size, in.at, cursor__left(&in));
	if (!ZSTD_isError(*size))
		return DECODED;
	return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : UNDECODABLE;
}

static enum decoding decode_deflate(typeof(libdeflate_zlib_decompress) *decompress,
				    struct cursor in, uint8_t *out, size_t *size)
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

static enum decoding decode_gzip(struct cursor in, uint8_t *out, size_t *size)
{
	return decode_deflate(libdeflate_gzip_decompress, in, out, size);
}

static enum decoding decode_zlib(struct cursor in, uint8_t *out, size_t *size)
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

/* Whether @bytes start as xz, zstd or gzip does. */
static bool compression__is_packed(const uint8_t *bytes, size_t size)
{
	return decoder_of_file(bytes, size);
}

/* Returns what they unpack to, for the caller to free, or NULL if they are damaged. */
static uint8_t *compression__unpack(const uint8_t *bytes, size_t size, size_t *unpacked_size)
{
	decoder *decode = decoder_of_file(bytes, size);
	enum decoding decoding = decode ? NEEDS_ROOM : UNDECODABLE;

	/* Room that is never written costs nothing, so the first guess is generous. */
	for (size_t room = size * 16; decoding == NEEDS_ROOM; room *= 4) {
		g_autofree uint8_t *out = NULL;

		*unpacked_size = MIN(room, UNPACKED_FILE_LIMIT);
		out = g_try_malloc(*unpacked_size);
		decoding =
			out ? decode(cursor__over(bytes, size), out, unpacked_size) : UNDECODABLE;
		if (decoding == DECODED)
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

static decoder *read_section_header(const struct section *section, size_t word, struct cursor *in,
				    size_t *size)
{
	uint32_t type = cursor__number(in, 4);

	if (in->overran)
		return NULL;
	if (!(section->header.sh_flags & SHF_COMPRESSED)) {
		*size = be64toh(cursor__number(in, 8));
		return decode_zlib;
	}
	cursor__skip(in, word - sizeof(type));
	*size = cursor__number(in, word);
	cursor__skip(in, word);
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
	decoder *decode =
		read_section_header(section, inflation->file->arch->word_size, &in, &promised);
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
	GElf_Shdr header;

	if (!views[0] || !views[1] || !gelf_getshdr(section->handle, &header))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		views[i]->d_buf = section->data;
		views[i]->d_size = section->size;
		views[i]->d_type = ELF_T_BYTE;
	}
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return gelf_update_shdr(section->handle, &header);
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

/* Linkers and compilers give dropped code small addresses, so a module's start higher. */
#define MODULE_BASE 0x1000000
#define MODULE_SECTION_GAP 64

struct error *elf_file__damaged(const struct elf_file *file, const char *why)
{
	return error__new(ERROR_DAMAGED, "%s is damaged: %s.", file->path, why);
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

static struct error *refuse_kind(const struct elf_file *file)
{
	if (file->size > 2 && !memcmp(file->bytes, "#!", 2))
		return error__new(ERROR_SPEC,
				  "%s is a script, not an ELF file. Probe its interpreter instead.",
				  file->path);
	return error__new(ERROR_DAMAGED, "%s is not an ELF file, or it is damaged.", file->path);
}

static struct error *read_header(struct elf_file *file)
{
	Elf64_Ehdr *header = &file->header;
	bool is_32_bit;

	if (file->size < SELFMAG || memcmp(file->bytes, ELFMAG, SELFMAG))
		return refuse_kind(file);
	if (file->size < sizeof(*header))
		return elf_file__damaged(file, "it is cut off");
	memcpy(header, file->bytes, sizeof(*header));
	file->arch = arch__for_elf(header->e_machine);
	if (header->e_ident[EI_DATA] == ELFDATA2MSB || !file->arch)
		return error__new(ERROR_UNSUPPORTED,
				  "%s is for another CPU. Only " ARCH_NAMES " are supported.",
				  file->path);
	is_32_bit = header->e_ident[EI_CLASS] == ELFCLASS32;
	if (is_32_bit && file->arch->word_size != sizeof(Elf32_Addr))
		return error__new(ERROR_UNSUPPORTED,
				  "%s is for %s with 32-bit pointers. Only " ARCH_NAMES
				  " are supported.",
				  file->path, file->arch->name);
	if (header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    (is_32_bit ? !gelf_getehdr(file->elf, header)
		       : header->e_ident[EI_CLASS] != ELFCLASS64 ||
				 file->arch->word_size != sizeof(Elf64_Addr)))
		return elf_file__damaged(file, "its header is invalid");
	if (!holds(file, header->e_shoff,
		   header->e_shnum * (is_32_bit ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr))))
		return elf_file__damaged(file, "it is cut off");
	return NULL;
}

static struct error *read_segments(struct elf_file *file)
{
	size_t count;

	if (elf_getphdrnum(file->elf, &count))
		return elf_file__damaged(file, "its program headers are invalid");
	for (size_t i = 0; i < count; i++) {
		Elf64_Phdr segment;

		if (!gelf_getphdr(file->elf, i, &segment))
			return elf_file__damaged(file, "its program headers are invalid");
		if (segment.p_type == PT_LOAD)
			g_array_append_val(file->segments, segment);
	}
	return NULL;
}

/* A look at the first entry, which tells a table from other bytes without reading it all. */
static bool opens_like_its_kind(const struct elf_file *file, const struct section *section)
{
	const uint32_t type = section->header.sh_type;

	if (section->size < sizeof(Elf64_Sym) || section->header.sh_flags & SHF_COMPRESSED)
		return true;
	if (type == SHT_SYMTAB || type == SHT_DYNSYM)
		return !memcmp(section->data, &(Elf64_Sym){ 0 },
			       gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT));
	return type != SHT_RELA || file->header.e_type != ET_REL ||
	       ELF64_R_SYM(bytes__number(section->data + offsetof(Elf64_Rela, r_info), 8)) <
		       file->size / sizeof(Elf64_Sym);
}

static struct error *read_section(struct elf_file *file, size_t index, size_t names)
{
	struct section section = { .handle = elf_getscn(file->elf, index), .name = "" };
	const Elf64_Shdr *header = &section.header;

	if (!gelf_getshdr(section.handle, &section.header))
		return elf_file__damaged(file, "its section headers are invalid");
	if (header->sh_type != SHT_NULL)
		section.name = elf_strptr(file->elf, names, header->sh_name);
	if (!section.name)
		return elf_file__damaged(file, "its section names are invalid");
	if (header->sh_type != SHT_NULL && header->sh_type != SHT_NOBITS && header->sh_size) {
		if (!holds(file, header->sh_offset, header->sh_size))
			return elf_file__damaged(file, "a section lies past its end");
		section.data = file->bytes + header->sh_offset;
		section.size = header->sh_size;
	}
	if (header->sh_type == SHT_STRTAB && section.data && section.data[section.size - 1])
		return elf_file__damaged(file, "a string table has no end");
	if (!opens_like_its_kind(file, &section))
		return elf_file__damaged(file, "a table of symbols or relocations is invalid");
	g_array_append_val(file->sections, section);
	return NULL;
}

static struct error *take_segments_for_sections(struct elf_file *file)
{
	array_for_each (const Elf64_Phdr, segment, file->segments) {
		bool is_code = segment->p_flags & PF_X;
		struct section section = {
			.name = is_code ? ".text" : ".data",
			.header = { .sh_type = SHT_PROGBITS,
				    .sh_flags = SHF_ALLOC | (is_code ? SHF_EXECINSTR : 0),
				    .sh_addr = segment->p_vaddr,
				    .sh_size = segment->p_filesz },
			.size = segment->p_filesz,
		};

		if (!holds(file, segment->p_offset, segment->p_filesz))
			return elf_file__damaged(file, "it is cut off");
		section.data = file->bytes + segment->p_offset;
		g_array_append_val(file->sections, section);
	}
	return NULL;
}

static struct error *read_sections(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		return elf_file__damaged(file, "its section headers are invalid");
	for (size_t i = 0; i < count; i++)
		TRY(read_section(file, i, names));
	return count ? NULL : take_segments_for_sections(file);
}

/* A relocation without an addend finds it in the place that it fills. */
static Elf64_Rela widen_relocation(const struct elf_file *file, GElf_Rel entry)
{
	const struct section *place = elf_file__section_at(file, entry.r_offset);
	struct cursor in = cursor__over(place ? place->data : NULL, place ? place->size : 0);

	cursor__skip(&in, place ? entry.r_offset - place->header.sh_addr : 0);
	return (Elf64_Rela){ entry.r_offset, entry.r_info,
			     (int64_t)cursor__number(&in, sizeof(Elf32_Addr)) };
}

/* Appends the entry number @index of a 32-bit @table. False past the last, and for other sections.
 */
static bool widen_entry(const struct elf_file *file, const struct section *table, int index,
			GByteArray *out)
{
	const uint32_t type = table->header.sh_type;
	union {
		Elf64_Sym symbol;
		Elf64_Dyn dynamic;
		Elf64_Rela relocation;
	} entry;
	GElf_Rel relocation;
	size_t size = sizeof(entry);

	if (type == SHT_REL && gelf_getrel(elf_getdata(table->handle, NULL), index, &relocation))
		entry.relocation = widen_relocation(file, relocation);
	else if (type == SHT_DYNAMIC &&
		 gelf_getdyn(elf_getdata(table->handle, NULL), index, &entry.dynamic))
		size = sizeof(entry.dynamic);
	else if ((type != SHT_SYMTAB && type != SHT_DYNSYM) ||
		 !gelf_getsym(elf_getdata(table->handle, NULL), index, &entry.symbol))
		return false;
	g_byte_array_append(out, (const uint8_t *)&entry, size);
	return true;
}

static void widen_tables(struct elf_file *file)
{
	array_for_each (struct section, section, file->sections) {
		g_autoptr(GByteArray) wide = g_byte_array_new();

		for (int i = 0; section->data && widen_entry(file, section, i, wide); i++)
			continue;
		if (!wide->len)
			continue;
		section->size = wide->len;
		section->data = g_byte_array_free(g_steal_pointer(&wide), false);
		section->is_inflated = true;
		if (!strcmp(section->name, ".rel.dyn"))
			section->name = ".rela.dyn";
		else if (!strcmp(section->name, ".rel.plt"))
			section->name = ".rela.plt";
	}
}

static void find_code(struct elf_file *file)
{
	array_for_each (const struct section, section, file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    (!file->code || section->header.sh_size > file->code->header.sh_size))
			file->code = section;
}

static void lay_out_module(struct elf_file *file)
{
	uint64_t next = MODULE_BASE;

	array_for_each (struct section, section, file->sections) {
		section->header.sh_addr = 0;
		if (!(section->header.sh_flags & SHF_ALLOC))
			continue;
		section->header.sh_addr = next;
		next += (section->header.sh_size / MODULE_SECTION_GAP + 2) * MODULE_SECTION_GAP;
	}
}

void elf_file__adopt_layout(struct elf_file *file, const struct elf_file *module)
{
	size_t count = module->sections->len, next = 0;

	/* Names can repeat, so each search goes on where the last one ended. */
	array_for_each (struct section, section, file->sections) {
		section->header.sh_addr = 0;
		for (size_t i = 0; i < count && section->header.sh_flags & SHF_ALLOC; i++) {
			size_t index = (next + i) % count;
			const struct section *twin = elf_file__section_number(module, index);

			if (!strcmp(twin->name, section->name)) {
				section->header.sh_addr = twin->header.sh_addr;
				next = index + 1;
				break;
			}
		}
	}
}

static struct error *read_headers(struct elf_file *file)
{
	TRY(read_header(file));
	if (elf_kind(file->elf) != ELF_K_ELF)
		return elf_file__damaged(file, "its header is invalid");
	TRY(read_segments(file));
	TRY(read_sections(file));
	if (file->header.e_ident[EI_CLASS] == ELFCLASS32)
		widen_tables(file);
	find_code(file);
	if (file->header.e_type == ET_REL)
		lay_out_module(file);
	file->build_id = build_id__of_elf(file->elf);
	return NULL;
}

static struct elf_file *elf_file__new(const char *path)
{
	struct elf_file *file = g_new0(struct elf_file, 1);

	elf_version(EV_CURRENT);
	file->path = g_strdup(path);
	file->fd = -1;
	file->sections = array__new(struct section);
	file->segments = array__new(Elf64_Phdr);
	return file;
}

void elf_file__free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	array_for_each (struct section, section, file->sections)
		if (section->is_inflated)
			g_free(section->data);
	if (file->fd < 0)
		g_free(file->bytes);
	fd__close(&file->fd);
	g_array_unref(file->sections);
	g_array_unref(file->segments);
	g_free(file->build_id);
	g_free(file->path);
	g_free(file);
}

struct error *elf_file__unpack(const char *name, const uint8_t *bytes, size_t size,
			       struct elf_file **ret)
{
	autofree(elf_file) file = elf_file__new(name);

	file->bytes = compression__unpack(bytes, size, &file->size);
	if (!file->bytes)
		return elf_file__damaged(file, "it cannot be decompressed");
	file->elf = elf_memory((char *)file->bytes, file->size);
	TRY(read_headers(file));
	*ret = g_steal_pointer(&file);
	return NULL;
}

struct elf_file *elf_file__assemble(const struct elf_file *model,
				    const struct made_section *sections, size_t count)
{
	autofree(elf_file) file = elf_file__new(model->path);
	g_autofree Elf64_Shdr *headers = g_new0(Elf64_Shdr, count + 2);
	g_autoptr(GString) names = g_string_new_len("", 1);
	GByteArray *bytes = g_byte_array_new();
	Elf64_Ehdr header = model->header;
	struct error *err;

	g_byte_array_set_size(bytes, sizeof(header) + (count + 2) * sizeof(*headers));
	for (size_t i = 0; i < count; i++) {
		headers[i + 1] = sections[i].header;
		headers[i + 1].sh_name = names->len;
		g_string_append_len(names, sections[i].name, (gssize)strlen(sections[i].name) + 1);
		if (!sections[i].data)
			continue;
		headers[i + 1].sh_offset = bytes->len;
		headers[i + 1].sh_size = sections[i].data->len;
		g_byte_array_append(bytes, sections[i].data->data, sections[i].data->len);
	}
	headers[count + 1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = bytes->len,
					   .sh_size = names->len };
	g_byte_array_append(bytes, (const uint8_t *)names->str, names->len);
	header.e_phoff = header.e_phnum = 0;
	header.e_shoff = sizeof(header);
	header.e_shnum = count + 2;
	header.e_shstrndx = count + 1;
	memcpy(mempcpy(bytes->data, &header, sizeof(header)), headers,
	       (count + 2) * sizeof(*headers));
	file->size = bytes->len;
	file->bytes = g_byte_array_free(bytes, false);
	file->elf = elf_memory((char *)file->bytes, file->size);
	err = read_headers(file);
	error__free(err);
	return err ? NULL : g_steal_pointer(&file);
}

/* Looks before it opens, since opening a device or a FIFO can block or have effects. */
static struct error *map_file(struct elf_file *file)
{
	struct stat status;

	if (stat(file->path, &status))
		return errno == ENOENT || errno == ENOTDIR
			       ? error__new(ERROR_NOT_FOUND, "%s does not exist.", file->path)
			       : error__system(errno, "Failed to open %s", file->path);
	if (!S_ISREG(status.st_mode))
		return error__new(ERROR_SPEC, "%s is %s, not an ELF file.", file->path,
				  S_ISDIR(status.st_mode) ? "a directory" : "a special file");
	file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0)
		return error__system(errno, "Failed to open %s", file->path);
	file->elf = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	file->bytes = (uint8_t *)elf_rawfile(file->elf, &file->size);
	if (!file->bytes)
		return error__new(ERROR_DAMAGED, "%s is not an ELF file, or it is damaged.",
				  file->path);
	return NULL;
}

struct error *elf_file__open(const char *path, struct elf_file **ret)
{
	autofree(elf_file) file = elf_file__new(path);

	TRY(map_file(file));
	if (compression__is_packed(file->bytes, file->size))
		return elf_file__unpack(path, file->bytes, file->size, ret);
	TRY(read_headers(file));
	*ret = g_steal_pointer(&file);
	return NULL;
}

void elf_file__release(const struct elf_file *file, const uint8_t *start, size_t size)
{
	uintptr_t page = getpagesize();
	uintptr_t first = ((uintptr_t)start + page - 1) & -page;
	uintptr_t end = ((uintptr_t)start + size) & -page;

	/* libelf reads a file into the heap if it cannot map it; such bytes start inside a page. */
	if (file->fd < 0 || (uintptr_t)file->bytes % page || first >= end)
		return;
	if ((uintptr_t)start - (uintptr_t)file->bytes < file->size)
		madvise((void *)first, end - first, MADV_DONTNEED);
}
