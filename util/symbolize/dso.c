/*
 * An object is opened at the first address that is asked of it, and only if it is the very build
 * that was mapped. Each address is then worked out once: its symbol, line, inlined frames and CFI.
 */
#include "util/symbolize/dso.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "util/base/array.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/hit/records.h"
#include "util/hit/stack.h"
#include "util/resolve/dwarf/die.h"
#include "util/target/debug.h"
#include "util/target/find/binary.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/procfs/running.h"
#include "util/target/symbols.h"
#include "util/target/target.h"

struct dso_search {
	struct targets *targets;
	bool is_live;
	time_t start; /* of a live run */
};

/* Returns @pid if it sees other files than we do, and else 0. */
static pid_t foreign_pid(pid_t pid)
{
	return process__has_other_mounts(pid) ? pid : 0;
}

/* Returns the link in /proc to a file that @pid maps but that was deleted, or NULL. */
static char *find_deleted(pid_t pid, const char *name)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/map_files", pid);
	g_autofree char *wanted = g_strconcat(
		name, g_str_has_suffix(name, DELETED_SUFFIX) ? "" : DELETED_SUFFIX, NULL);
	g_autoptr(GDir) links = g_dir_open(folder, 0, NULL);

	for (const char *entry; links && (entry = g_dir_read_name(links));) {
		g_autofree char *link = g_build_filename(folder, entry, NULL);
		g_autofree char *path = g_file_read_link(link, NULL);

		if (g_strcmp0(path, wanted) == 0)
			return g_steal_pointer(&link);
	}
	return NULL;
}

/* On a layered file system, even the right file may show another inode than its mapping did. */
static bool was_replaced(const struct dso_id *id, const struct dso_search *search, const char *path)
{
	struct stat status;

	return id->inode && !stat(path, &status) && status.st_ino != id->inode &&
	       status.st_ctime >= search->start;
}

/* A file that is probed stays open after the last process that mapped it has ended. */
static struct target *find_probed(const struct dso_id *id, const struct targets *targets)
{
	g_autofree char *name = g_strdup(id->name);

	path__strip_deleted(name);
	return targets__find_open(targets, name, id->inode);
}

static struct error *open_live_file(const struct dso_id *id, const struct dso_search *search,
				    pid_t pid, struct target **ret)
{
	const struct target_spec spec = { TARGET_BINARY, id->name, foreign_pid(pid) };
	struct error *err = targets__get(search->targets, &spec, ret);
	g_autofree char *link = NULL;

	if (!err && !was_replaced(id, search, target__identity(*ret)->path))
		return NULL;
	link = find_deleted(pid, id->name);
	*ret = link ? NULL : find_probed(id, search->targets);
	if (!link && !*ret)
		return err ?: error__new(ERROR_NOT_FOUND, "it has been replaced.");
	error__free(err);
	if (*ret)
		return NULL;
	return targets__get(search->targets, &(struct target_spec){ TARGET_BINARY, link, 0 }, ret);
}

/* Returns where the module @name is loaded now, or 0. */
static uint64_t module_start(const char *name)
{
	g_autoptr(GArray) modules = running__modules();

	array_for_each (const struct loaded_module, module, modules)
		if (!strcmp(module->name, name))
			return module->address;
	return 0;
}

static struct error *open_module(const struct dso_id *id, struct targets *targets,
				 struct target **ret, uint64_t *slide)
{
	g_autofree char *name = g_strndup(id->name + 1, strcspn(id->name + 1, "]"));
	const uint64_t start = module_start(name);

	if (!start)
		return error__new(ERROR_NOT_FOUND, "the module is not loaded.");
	*slide = start - id->start;
	return targets__get(targets, &(struct target_spec){ TARGET_MODULE, name, 0 }, ret);
}

static struct error *open_kernel(const struct dso_id *id, struct targets *targets,
				 struct target **ret, uint64_t *slide)
{
	const char *base = id->name + strlen(KERNEL_MAPPING_PREFIX);

	TRY(targets__get(targets, &(struct target_spec){ .kind = TARGET_KERNEL }, ret));
	if (!id->start || !target__symbol_address(*ret, base, -id->start, slide))
		return error__new(ERROR_NOT_FOUND, "its addresses are hidden.");
	return NULL;
}

/* Recorded IDs may be padded with zeros, or cut to 20 bytes. */
static bool is_same_build(const char *wanted, const char *found)
{
	return found && strncmp(found, wanted, MIN(strlen(found), strlen(wanted))) == 0;
}

/*
 * A live file is found through @pid, which maps it. @slide leads from the addresses in the hits to
 * those of the kernel's target, or to where a module is loaded now.
 */
static struct error *dso_id__open(const struct dso_id *id, const struct dso_search *search,
				  pid_t pid, struct target **ret, uint64_t *slide)
{
	if (id->kind == DSO_KERNEL)
		TRY(open_kernel(id, search->targets, ret, slide));
	else if (id->kind == DSO_MODULE)
		TRY(open_module(id, search->targets, ret, slide));
	else if (search->is_live)
		TRY(open_live_file(id, search, pid, ret));
	else
		TRY(targets__get(search->targets,
				 &(struct target_spec){ TARGET_BINARY, id->name, 0 }, ret));
	if (id->build_id && !is_same_build(id->build_id, target__build_id(*ret)))
		return error__new(ERROR_NOT_FOUND, "the one here is not the build that ran, %s.",
				  id->build_id);
	return NULL;
}

static const char *function_name(Dwarf_Die *die, struct arena *arena)
{
	const char *linkage_name = die__names(die).linkage_name;

	return (linkage_name ? arena__adopt(arena, symbol__demangle(linkage_name, false)) : NULL)
		       ?: dwarf_diename(die);
}

/* Whether @symbol is the compiler's own copy or part of @name, such as NAME.isra.0 or NAME.cold. */
static bool is_clone_of(const char *symbol, const char *name)
{
	return name && g_str_has_prefix(symbol, name) && symbol[strlen(name)] == '.';
}

/* Each function's line is where the next one is inlined, and the last has the address's own. */
static void add_inlined(Dwarf_Die scope, uint64_t address, struct arena *arena, struct frame *frame,
			GArray *inlined)
{
	struct frame inner = *frame;

	inner.is_inlined = true;
	for (Dwarf_Die instance; die__inlined_at(&scope, address, &instance); scope = instance) {
		frame->file = die__file(&instance, DW_AT_call_file);
		frame->line = die__number(&instance, DW_AT_call_line);
		inner.function = function_name(&instance, arena);
		g_array_prepend_val(inlined, inner);
		frame = &g_array_index(inlined, struct frame, 0);
	}
}

/*
 * Gives @frame, that of the function around @address, its line, and fills the empty @inlined with a
 * struct frame for each inlined function there, innermost first. New names live in @arena.
 */
static void add_source(struct target *target, uint64_t address, struct arena *arena,
		       struct frame *frame, GArray *inlined)
{
	struct error *err = target__need_dwarf(target);
	Dwarf_Die unit, subprogram;
	Dwarf_Line *line;
	int number = 0;

	if (err || !target__unit_at(target, address, &unit)) {
		error__free(err);
		return;
	}
	line = dwarf_getsrc_die(&unit, address);
	if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
		frame->file = dwarf_linesrc(line, NULL, NULL);
		frame->line = number;
	}
	if (!target__function_in(target, &unit, address, &subprogram))
		return;
	if (!frame->function || is_clone_of(frame->function, dwarf_diename(&subprogram)))
		frame->function = function_name(&subprogram, arena);
	add_inlined(subprogram, address, arena, frame, inlined);
}

enum {
	/* Only code that a JIT keeps making has this many addresses on stacks. */
	ANONYMOUS_IP_LIMIT = 1 << 18,
};

struct dsos {
	struct dso_search search;
	const struct log *log;
	struct arena *arena;
	GHashTable *all;
};

struct dso {
	struct dso_id id;
	struct dsos *dsos;
	bool is_opened;
	struct target *target;
	uint64_t slide;
	GHashTable *ips[2]; /* by address, for exact ones and for return addresses */
	GArray *variables; /* of struct symbol, by address; NULL until one is asked for */
};

static guint dso_id__hash(const void *id)
{
	return g_str_hash(((const struct dso_id *)id)->name);
}

static gboolean dso_id__equal(const void *left, const void *right)
{
	const struct dso_id *a = left, *b = right;

	return a->kind == b->kind && a->inode == b->inode && a->start == b->start &&
	       strcmp(a->name, b->name) == 0 && g_strcmp0(a->build_id, b->build_id) == 0;
}

struct dsos *dsos__new(struct targets *targets, bool is_live, const struct log *log)
{
	struct dsos *dsos = g_new(struct dsos, 1);

	*dsos = (struct dsos){ { targets, is_live, time(NULL) },
			       log,
			       arena__new(),
			       g_hash_table_new(dso_id__hash, dso_id__equal) };
	return dsos;
}

void dsos__free(struct dsos *dsos)
{
	g_hash_table_unref(dsos->all);
	arena__free(dsos->arena);
	g_free(dsos);
}

struct dso *dsos__get(struct dsos *dsos, const struct dso_id *id)
{
	struct dso *dso = g_hash_table_lookup(dsos->all, id);

	if (dso)
		return dso;
	dso = arena__make(dsos->arena, struct dso, 1);
	dso->id = *id;
	dso->id.name = arena__strdup(dsos->arena, id->name);
	dso->id.build_id = arena__strdup(dsos->arena, id->build_id);
	dso->dsos = dsos;
	dso->ips[false] = arena__table(dsos->arena);
	dso->ips[true] = arena__table(dsos->arena);
	g_hash_table_add(dsos->all, dso);
	return dso;
}

static struct target *open_target(struct dso *dso, pid_t pid)
{
	struct target *target = NULL;
	struct error *err;

	if (dso->is_opened || dso->id.kind >= DSO_SYMBOL)
		return dso->target;
	dso->is_opened = true;
	err = dso_id__open(&dso->id, &dso->dsos->search, pid, &target, &dso->slide);
	if (err) {
		g_autofree char *text = g_strdup_printf("No names for %s: %.*s", dso->id.name,
							(int)strcspn(err->text, "\n"), err->text);
		g_autofree char *safe = text__safe(text);

		log__note(dso->dsos->log, "%s", safe);
	}
	dso->target = err ? NULL : target;
	error__free(err);
	return dso->target;
}

static bool to_target_address(const struct dso *dso, uint64_t address, uint64_t *ret)
{
	if (dso->id.kind == DSO_FILE)
		return target__address_of_offset(dso->target, address, ret);
	*ret = address + dso->slide;
	if (dso->id.kind == DSO_KERNEL)
		return true;
	return target__from_runtime(dso->target, *ret, ret);
}

bool dso__symbol(struct dso *dso, uint64_t address, const char **name, uint64_t *offset)
{
	struct symbol symbol = { .name = dso->id.name, .address = dso->id.start };

	if (dso->id.kind != DSO_SYMBOL &&
	    !(open_target(dso, 0) && to_target_address(dso, address, &address) &&
	      target__symbol_at(dso->target, address, &symbol)))
		return false;
	*name = symbol.name;
	*offset = address - symbol.address;
	return true;
}

/* Finds how far from the addresses in its file the object was loaded. */
static bool find_bias(struct target *target, const struct file_mapping *code, uint64_t *ret)
{
	g_autoptr(GArray) sections = array__new(struct loaded_bytes);
	uint64_t offset;

	target__list_loaded(target, sections);
	array_for_each (const struct loaded_bytes, section, sections) {
		if (!section->is_code || !target__file_offset(target, section->address, &offset) ||
		    offset >= code->offset + code->size || offset + section->size <= code->offset)
			continue;
		*ret = code->start + offset - code->offset - section->address;
		return true;
	}
	return false;
}

static void add_variable(const struct symbol *symbol, void *variables)
{
	if (symbol->kind == SYMBOL_DATA && symbol->size)
		g_array_append_vals(variables, symbol, 1);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct symbol *)a)->address, ((const struct symbol *)b)->address);
}

static bool find_variable(struct dso *dso, uint64_t address, struct symbol *ret)
{
	size_t count;

	if (!dso->variables) {
		dso->variables = arena__array(dso->dsos->arena, struct symbol);
		error__free(target__for_each_symbol(dso->target, add_variable, dso->variables));
		g_array_sort(dso->variables, compare_addresses);
	}
	count = BISECT(i, dso->variables->len,
		       g_array_index(dso->variables, struct symbol, i).address <= address);
	if (!count)
		return false;
	*ret = g_array_index(dso->variables, struct symbol, count - 1);
	return address - ret->address < ret->size;
}

bool dso__mapped_symbol(struct dso *dso, const struct file_mapping *code, uint64_t address,
			const char **name, uint64_t *offset)
{
	struct symbol symbol;
	uint64_t bias;

	if (dso->id.kind != DSO_FILE || !open_target(dso, code->pid) ||
	    !find_bias(dso->target, code, &bias))
		return false;
	address -= bias;
	if (target__is_code(dso->target, address)
		    ? !target__symbol_at(dso->target, address, &symbol)
		    : !find_variable(dso, address, &symbol))
		return false;
	*name = symbol.name;
	*offset = address - symbol.address;
	return true;
}

static struct frame bare_frame(const struct dso *dso, uint64_t address)
{
	const struct dso_id *id = &dso->id;
	struct frame frame = { .object = id->name,
			       .address = address,
			       .in_kernel = id->kind != DSO_FILE && id->kind != DSO_ANONYMOUS };

	if (id->kind == DSO_KERNEL)
		frame.object = "[kernel]";
	if (id->kind == DSO_SYMBOL) {
		frame.function = id->name;
		frame.object = g_str_has_prefix(id->name, "bpf_") ? "[bpf]" : "[kernel]";
		frame.offset = address - id->start;
	}
	return frame;
}

static bool is_signal_frame(Dwarf_Frame *rules)
{
	bool is_signal = false;

	return rules && dwarf_frame_info(rules, NULL, NULL, &is_signal) >= 0 && is_signal;
}

static struct resolved_ip *add_ip(struct dso *dso, uint64_t address, bool is_return, pid_t pid)
{
	struct arena *arena = dso->dsos->arena;
	struct resolved_ip *ip = arena__make(arena, struct resolved_ip, 1);
	GArray *frames = g_array_new(false, false, sizeof(struct frame));
	struct frame frame = bare_frame(dso, address);
	struct symbol symbol;
	uint64_t inside;

	if (open_target(dso, pid) && to_target_address(dso, address - is_return, &inside)) {
		if (target__symbol_at(dso->target, inside, &symbol)) {
			frame.function = arena__adopt(arena, symbol__demangle(symbol.name, false))
						 ?: symbol.name;
			frame.offset = inside + is_return - symbol.address;
			ip->is_entry = !frame.offset;
		}
		add_source(dso->target, inside, arena, &frame, frames);
		ip->rules = frame.in_kernel ? NULL
					    : arena__own(arena, free,
							 target__frame_at(dso->target, inside));
	}
	if (is_signal_frame(ip->rules))
		frame = (struct frame){ "<signal>", frame.object, .address = address };
	g_array_append_val(frames, frame);
	ip->frame_count = frames->len;
	ip->frames = arena__adopt(arena, g_array_free(frames, false));
	g_hash_table_insert(dso->ips[is_return], (void *)address, ip);
	return ip;
}

const struct resolved_ip *dso__resolve_ip(struct dso *dso, uint64_t address, bool is_return,
					  pid_t pid)
{
	GHashTable *ips = dso->ips[is_return];

	if (dso->id.kind == DSO_ANONYMOUS && g_hash_table_size(ips) >= ANONYMOUS_IP_LIMIT)
		address = 0;
	return g_hash_table_lookup(ips, (void *)address) ?: add_ip(dso, address, is_return, pid);
}
