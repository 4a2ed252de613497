#include "util/perf/synthesize.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/hit/records.h"

enum {
	USUAL_KERNEL_TEXT_SIZE = 32 << 20
};

struct error *synthesize__record(struct sink *sink, const struct origin *origin, const void *head,
				 size_t size, const char *name)
{
	const size_t length = name ? strnlen(name, PATH_MAX) : 0;
	const size_t total = name ? (size + length + 8) & ~7UL : size;
	g_autofree struct perf_event_header *record = g_malloc0(total);

	memcpy(record, head, size);
	if (length)
		memcpy((char *)record + size, name, length);
	record->size = total;
	return sink__sideband(sink, &(struct sideband){ *origin, record, total });
}

/* Reads the lines of a file in /proc; one that is gone has none. */
struct lines {
	FILE *file;
	char *text;
	size_t room;
};

static void lines__close(struct lines *lines)
{
	if (lines->file)
		fclose(lines->file);
	free(lines->text);
}

#define LINES(name, path) \
	__attribute__((cleanup(lines__close))) struct lines name = { .file = fopen(path, "re") }

static bool lines__next(struct lines *lines)
{
	ssize_t length = lines->file ? getline(&lines->text, &lines->room, lines->file) : -1;

	if (length > 0 && lines->text[length - 1] == '\n')
		lines->text[length - 1] = '\0';
	return length > 0;
}

/* Takes the number at *@text, and the character after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += !!**text;
	return number;
}

static struct error *synthesize__comm(struct sink *sink, pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/comm", pid, tid);
	const struct comm_record record = { { .type = PERF_RECORD_COMM }, pid, tid };
	LINES(comm, path);

	if (!lines__next(&comm))
		return NULL;
	return synthesize__record(sink, &(struct origin){ .pid = pid, .tid = tid }, &record,
				  sizeof(record), comm.text);
}

/* @line is "START-END r-xp OFFSET MAJOR:MINOR INODE PATH". */
static struct error *synthesize__mapping(struct sink *sink, pid_t pid, char *line)
{
	struct mmap2_record record = { .header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
				       .pid = pid,
				       .tid = pid };

	record.start = take_number(&line, 16);
	record.length = take_number(&line, 16) - record.start;
	if (strlen(line) < 5 || line[2] != 'x')
		return NULL;
	record.protection =
		PROT_EXEC | (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0);
	record.flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 5;
	record.offset = take_number(&line, 16);
	record.major = take_number(&line, 16);
	record.minor = take_number(&line, 16);
	record.inode = take_number(&line, 10);
	line += strspn(line, " ");
	return synthesize__record(sink, &(struct origin){ .pid = pid, .tid = pid }, &record,
				  sizeof(record), *line ? line : "//anon");
}

struct error *synthesize__process(struct sink *sink, pid_t pid)
{
	g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid);
	g_autoptr(GArray) tids = proc__list("/proc/%d/task", pid);
	LINES(maps, maps_path);

	array_for_each (const pid_t, tid, tids)
		TRY(synthesize__comm(sink, pid, *tid));
	while (lines__next(&maps))
		TRY(synthesize__mapping(sink, pid, maps.text));
	return NULL;
}

struct error *synthesize__all_processes(struct sink *sink)
{
	g_autoptr(GArray) pids = proc__list("/proc");

	array_for_each (const pid_t, pid, pids)
		TRY(synthesize__process(sink, *pid));
	return NULL;
}

/* With its build ID, a reader on another machine does not take its own kernel for this one. */
static void add_build_id(struct mmap2_record *record, const char *notes_path)
{
	g_autofree char *notes = NULL;
	size_t size = 0;

	g_file_get_contents(notes_path, &notes, &size, NULL);
	for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		const Elf64_Nhdr *note = (const void *)(notes + at);
		const size_t content = at + sizeof(*note) + ((note->n_namesz + 3UL) & ~3UL);

		at = content + ((note->n_descsz + 3UL) & ~3UL);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
		    !memcmp(note + 1, "GNU", 4) && note->n_descsz <= sizeof(record->build_id)) {
			record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
			record->build_id_size = note->n_descsz;
			memcpy(record->build_id, notes + content, note->n_descsz);
		}
	}
}

static struct error *synthesize__kernel_code(struct sink *sink, struct mmap2_record *record,
					     const char *name, const char *notes_path)
{
	if (!record->start)
		return NULL;
	record->header =
		(struct perf_event_header){ PERF_RECORD_MMAP2, PERF_RECORD_MISC_KERNEL, 0 };
	record->pid = -1;
	record->protection = PROT_READ | PROT_EXEC;
	add_build_id(record, notes_path);
	return synthesize__record(sink, &(struct origin){ .pid = -1 }, record, sizeof(*record),
				  name);
}

static uint64_t kernel_text_address(void)
{
	LINES(symbols, "/proc/kallsyms");

	while (lines__next(&symbols))
		if (g_str_has_suffix(symbols.text, " _text"))
			return strtoull(symbols.text, NULL, 16);
	return 0;
}

/* _etext would cost a read of nearly all of kallsyms. */
static uint64_t kernel_text_size(void)
{
	LINES(regions, "/proc/iomem");

	while (lines__next(&regions)) {
		char *text = regions.text;
		uint64_t first = take_number(&text, 16), last = take_number(&text, 16);

		/* On arm64 the region starts 64 kB after _text. */
		if (!strcmp(text, ": Kernel code") && last > first)
			return last - first + 1 + (64 << 10);
	}
	return USUAL_KERNEL_TEXT_SIZE;
}

/* @line is "NAME SIZE USERS DEPENDENTS STATE ADDRESS". */
static struct error *synthesize__module(struct sink *sink, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	g_autofree char *name = NULL, *notes_path = NULL;
	struct mmap2_record record = { 0 };

	if (g_strv_length(words) < 6)
		return NULL;
	name = g_strdup_printf("[%s]", words[0]);
	notes_path = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", words[0]);
	record.start = strtoull(words[5], NULL, 16);
	record.length = strtoull(words[1], NULL, 10);
	return synthesize__kernel_code(sink, &record, name, notes_path);
}

struct error *synthesize__kernel(struct sink *sink)
{
	const uint64_t text = kernel_text_address();
	struct mmap2_record kernel = { .start = text,
				       .length = kernel_text_size(),
				       .offset = text };
	LINES(modules, "/proc/modules");

	TRY(synthesize__kernel_code(sink, &kernel, KERNEL_MAPPING_PATH, "/sys/kernel/notes"));
	while (lines__next(&modules))
		TRY(synthesize__module(sink, modules.text));
	return NULL;
}
