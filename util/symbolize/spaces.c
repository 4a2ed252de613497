/* Each process has a sorted array of mappings, which mmap records split and fork records copy. */
#include "util/symbolize/spaces.h"

#include <string.h>
#include <sys/mman.h>

#include "util/base/array.h"
#include "util/hit/records.h"
#include "util/perf/synthesize.h"
#include "util/symbolize/perf_map.h"
#include "util/target/file/build_id.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in the file, of @start */
	struct dso *dso;
};

struct process {
	GArray *mappings; /* sorted, and without overlaps */
	GHashTable *threads, *return_addresses;
	bool is_whole; /* /proc has nothing to add */
	bool is_jvm; /* which may write its perf map only at its exit */
	struct perf_map *perf_map; /* NULL until it has anonymous code */
	uint64_t perf_map_epoch;
};

struct spaces {
	struct sink sink; /* takes the records that are made from /proc */
	struct dsos *dsos;
	bool is_live;
	GHashTable *processes;
	/* A module's length counts its data, wherever that lies, so only its start is sure. */
	GArray *images, *symbols;
	int64_t kernel_read_us;
	uint64_t epoch; /* a perf map is read at most once in each */
	struct arena *jit_frames;
};

static void process__free(void *data)
{
	struct process *process = data;

	perf_map__free(process->perf_map);
	g_array_unref(process->mappings);
	g_hash_table_unref(process->threads);
	g_hash_table_unref(process->return_addresses);
	g_free(process);
}

static struct process *find_process(const struct spaces *spaces, uint32_t pid)
{
	return g_hash_table_lookup(spaces->processes, GUINT_TO_POINTER(pid));
}

static struct process *start_process(struct spaces *spaces, uint32_t pid)
{
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ array__new(struct mapping), g_hash_table_new(NULL, NULL),
				     g_hash_table_new(NULL, NULL), false };
	g_hash_table_insert(spaces->processes, GUINT_TO_POINTER(pid), process);
	return process;
}

static struct process *get_process(struct spaces *spaces, uint32_t pid)
{
	return find_process(spaces, pid) ?: start_process(spaces, pid);
}

static struct mapping *mapping_at(const GArray *mappings, size_t index)
{
	return &g_array_index(mappings, struct mapping, index);
}

/* The number of mappings that start at or below @address. */
static size_t count_up_to(const GArray *mappings, uint64_t address)
{
	return BISECT(i, mappings->len, mapping_at(mappings, i)->start <= address);
}

static const struct mapping *find_mapping(const GArray *mappings, uint64_t address)
{
	const size_t count = count_up_to(mappings, address);

	return count && address < mapping_at(mappings, count - 1)->end
		       ? mapping_at(mappings, count - 1)
		       : NULL;
}

/* Makes @address the edge of any mapping that holds it, and returns the index of what follows. */
static size_t split_at(GArray *mappings, uint64_t address)
{
	const size_t count = count_up_to(mappings, address);
	struct mapping *before = count ? mapping_at(mappings, count - 1) : NULL, rest;

	if (!before || before->end <= address)
		return count;
	if (before->start == address)
		return count - 1;
	rest = (struct mapping){ address, before->end, before->offset + address - before->start,
				 before->dso };
	before->end = address;
	g_array_insert_val(mappings, count, rest);
	return count;
}

/* Puts @mapping in place of what it covers; without an object, it only clears. */
static void map(GArray *mappings, struct mapping mapping)
{
	size_t first;

	if (mapping.end <= mapping.start)
		return;
	first = split_at(mappings, mapping.start);
	g_array_remove_range(mappings, first, split_at(mappings, mapping.end) - first);
	if (mapping.dso)
		g_array_insert_val(mappings, first, mapping);
}

static void add_kernel_image(struct spaces *spaces, struct mapping mapping, struct dso_id *id)
{
	g_autofree char *module = NULL;
	const size_t count = count_up_to(spaces->images, mapping.start);

	id->kind = g_str_has_prefix(id->name, KERNEL_MAPPING_PREFIX) ? DSO_KERNEL : DSO_MODULE;
	id->start = mapping.start;
	if (id->kind == DSO_KERNEL) {
		id->start = mapping.offset;
	} else if (*id->name == '/') { /* as perf records them */
		const char *base = strrchr(id->name, '/') + 1;

		module = g_strdup_printf("[%.*s]", (int)strcspn(base, "."), base);
		id->name = g_strdelimit(module, "-", '_');
	} else if (*id->name != '[') {
		return;
	}
	mapping.dso = dsos__get(spaces->dsos, id);
	if (count && mapping_at(spaces->images, count - 1)->start == mapping.start)
		*mapping_at(spaces->images, count - 1) = mapping;
	else
		g_array_insert_val(spaces->images, count, mapping);
}

static void add_mapping(struct spaces *spaces, const struct mmap_record *record, struct dso_id *id)
{
	struct mapping mapping = { record->start, record->start + record->length, record->offset,
				   NULL };
	struct process *process;

	if (record->pid == UINT32_MAX) {
		add_kernel_image(spaces, mapping, id);
		return;
	}
	if (*id->name != '/' || g_str_has_prefix(id->name, "//") ||
	    g_str_has_prefix(id->name, "/memfd:")) {
		*id = (struct dso_id){ DSO_ANONYMOUS, *id->name == '[' ? id->name : "[anon]",
				       .inode = 0 };
		mapping.offset = mapping.start;
	}
	mapping.dso = dsos__get(spaces->dsos, id);
	process = get_process(spaces, record->pid);
	process->is_jvm |= g_str_has_suffix(id->name, "/libjvm.so");
	/* Only while it runs does /proc tell where its file is. */
	if (!strcmp(id->name, "[anon]") && !process->perf_map)
		process->perf_map =
			perf_map__new((pid_t)record->pid, spaces->is_live, spaces->jit_frames);
	map(process->mappings, mapping);
}

static void take_mmap2(struct spaces *spaces, const struct mmap2_record *record)
{
	struct dso_id id = { DSO_FILE, record->path, .inode = record->inode };
	g_autofree char *hex = NULL;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		hex = build_id__to_hex(record->build_id,
				       MIN(record->build_id_size, sizeof(record->build_id)));
		id = (struct dso_id){ DSO_FILE, record->path, .build_id = *hex ? hex : NULL };
	}
	add_mapping(spaces, (const struct mmap_record *)record, &id);
}

static void take_ksymbol(struct spaces *spaces, const struct ksymbol_record *record)
{
	struct mapping mapping = { record->address, record->address + record->length, 0, NULL };

	if (!(record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		mapping.dso = dsos__get(spaces->dsos, &(struct dso_id){ DSO_SYMBOL, record->name,
									.start = record->address });
	map(spaces->symbols, mapping);
}

static void take_comm(struct spaces *spaces, const struct comm_record *record)
{
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		start_process(spaces, record->pid)->is_whole = true;
	g_hash_table_add(get_process(spaces, record->pid)->threads, GUINT_TO_POINTER(record->tid));
}

static void copy_entry(void *key, void *value, void *table)
{
	g_hash_table_insert(table, key, value);
}

static void take_fork(struct spaces *spaces, const struct task_record *record)
{
	/* perf makes such records, marked as an exec, for processes that were running already. */
	if (record->pid != record->ppid && !(record->header.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		const struct process *parent = get_process(spaces, record->ppid);
		struct process *child = start_process(spaces, record->pid);

		g_array_append_vals(child->mappings, parent->mappings->data, parent->mappings->len);
		g_hash_table_foreach(parent->return_addresses, copy_entry, child->return_addresses);
	}
	g_hash_table_add(get_process(spaces, record->pid)->threads, GUINT_TO_POINTER(record->tid));
}

static void take_exit(struct spaces *spaces, const struct task_record *record)
{
	const struct process *process = find_process(spaces, record->pid);

	if (!process)
		return;
	if ((g_hash_table_remove(process->threads, GUINT_TO_POINTER(record->tid)) ||
	     record->pid == record->tid) &&
	    !g_hash_table_size(process->threads))
		g_hash_table_remove(spaces->processes, GUINT_TO_POINTER(record->pid));
}

void spaces__update(struct spaces *spaces, const struct sideband *sideband)
{
	const void *record = sideband->record;

	switch (sideband->record->type) {
	case PERF_RECORD_MMAP:
		add_mapping(spaces, record,
			    &(struct dso_id){ DSO_FILE, ((const struct mmap_record *)record)->path,
					      .inode = 0 });
		break;
	case PERF_RECORD_MMAP2:
		take_mmap2(spaces, record);
		break;
	case PERF_RECORD_KSYMBOL:
		take_ksymbol(spaces, record);
		break;
	case PERF_RECORD_COMM:
		take_comm(spaces, record);
		break;
	case PERF_RECORD_FORK:
		take_fork(spaces, record);
		break;
	case PERF_RECORD_EXIT:
		take_exit(spaces, record);
		break;
	default:
		break;
	}
}

static struct error *spaces__sideband(struct sink *sink, const struct sideband *sideband)
{
	spaces__update((struct spaces *)sink, sideband);
	return NULL;
}

struct spaces *spaces__new(struct dsos *dsos, bool is_live)
{
	static const struct sink_ops ops = { .sideband = spaces__sideband };
	struct spaces *spaces = g_new(struct spaces, 1);

	*spaces = (struct spaces){ { .ops = &ops },
				   dsos,
				   is_live,
				   g_hash_table_new_full(NULL, NULL, NULL, process__free),
				   array__new(struct mapping),
				   array__new(struct mapping),
				   .epoch = 1,
				   .jit_frames = arena__new() };
	return spaces;
}

void spaces__free(struct spaces *spaces)
{
	g_hash_table_unref(spaces->processes);
	arena__free(spaces->jit_frames);
	g_array_unref(spaces->images);
	g_array_unref(spaces->symbols);
	g_free(spaces);
}

struct dso *spaces__find_user(struct spaces *spaces, uint32_t pid, uint64_t *address)
{
	struct process *process = get_process(spaces, pid);
	const struct mapping *mapping = find_mapping(process->mappings, *address);

	if (!mapping && spaces->is_live && !process->is_whole) {
		process->is_whole = true;
		error__free(synthesize__process(&spaces->sink, (pid_t)pid));
		mapping = find_mapping(process->mappings, *address);
	}
	if (!mapping)
		return NULL;
	*address += mapping->offset - mapping->start;
	return mapping->dso;
}

const struct resolved_ip *spaces__resolve_jit(struct spaces *spaces, uint32_t pid, uint64_t address,
					      bool is_return)
{
	struct process *process = get_process(spaces, pid);

	/* A forked child has had no record of its own. */
	if (!process->perf_map)
		process->perf_map = perf_map__new((pid_t)pid, spaces->is_live, spaces->jit_frames);
	if (process->perf_map_epoch != spaces->epoch)
		perf_map__refresh(process->perf_map);
	process->perf_map_epoch = spaces->epoch;
	return perf_map__resolve_ip(process->perf_map, address, is_return, process->is_jvm);
}

void spaces__expire_jit(struct spaces *spaces)
{
	spaces->epoch++;
}

static void close_perf_map(void *pid G_GNUC_UNUSED, void *process, void *context G_GNUC_UNUSED)
{
	g_clear_pointer(&((struct process *)process)->perf_map, perf_map__free);
}

void spaces__finish_jit(struct spaces *spaces)
{
	g_hash_table_foreach(spaces->processes, close_perf_map, NULL);
}

/* Only code is known to be mapped. A file's data lies after its code, or just before. */
bool spaces__user_symbol(struct spaces *spaces, uint32_t pid, uint64_t address, const char **name,
			 uint64_t *offset)
{
	const GArray *mappings = get_process(spaces, pid)->mappings;
	size_t count;

	spaces__find_user(spaces, pid, &(uint64_t){ address });
	count = count_up_to(mappings, address);
	for (size_t i = count - !!count; i <= count && i < mappings->len; i++) {
		const struct mapping *near = mapping_at(mappings, i);
		const struct file_mapping code = { (pid_t)pid, near->start, near->end - near->start,
						   near->offset };

		if (dso__mapped_symbol(near->dso, &code, address, name, offset))
			return true;
	}
	return false;
}

static const struct mapping *find_in_kernel(const struct spaces *spaces, uint64_t address)
{
	return find_mapping(spaces->symbols, address) ?: find_mapping(spaces->images, address);
}

struct dso *spaces__find_kernel(struct spaces *spaces, uint64_t address)
{
	const struct mapping *mapping = find_in_kernel(spaces, address);

	/* No record tells of a new module, so look again now and then. */
	if (spaces->is_live &&
	    (!spaces->kernel_read_us ||
	     (!mapping && g_get_monotonic_time() - spaces->kernel_read_us > G_USEC_PER_SEC))) {
		error__free(synthesize__kernel(&spaces->sink));
		if (!spaces->kernel_read_us)
			error__free(synthesize__bpf_programs(&spaces->sink));
		spaces->kernel_read_us = g_get_monotonic_time();
		mapping = find_in_kernel(spaces, address);
	}
	return mapping ? mapping->dso : NULL;
}

GHashTable *spaces__return_addresses(struct spaces *spaces, uint32_t pid)
{
	return get_process(spaces, pid)->return_addresses;
}
