/*
 * A perf event has no cookie for each site. A kernel site goes by its address. A user site's
 * address differs between processes, so the program follows current->utask->vaddr to the kernel's
 * own record of the probe, which has its offset and the path that it was made with. Unlike the
 * inode that stat() shows, that path is the same on overlayfs and btrfs too. Where the sites differ
 * in their offsets within a page, which are the same in every process, those are enough.
 */
#include "util/bpf/dispatch.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "util/base/array.h"
#include "util/bpf/load.h"

enum {
	FIRING_RANKS = 3,
	SMALLEST_PAGE = 4096
};

struct site_key {
	uint64_t place;
	char path[DISPATCH_BUFFER_SIZE - sizeof(uint64_t)]; /* left out unless it is needed */
};

enum field {
	TASK_UTASK,
	UTASK_VADDR,
	DATA_PROBE,
	DATA_ADDRESS,
	PROBE_OFFSET,
	PROBE_PATH,
	FIELD_COUNT
};

struct dispatch {
	GArray *tables;
	bool has_offsets;
	int offsets[FIELD_COUNT];
};

struct dispatch *dispatch__new(void)
{
	struct dispatch *dispatch = g_new0(struct dispatch, 1);

	dispatch->tables = fd_list__new();
	return dispatch;
}

void dispatch__free(struct dispatch *dispatch)
{
	if (!dispatch)
		return;
	g_array_unref(dispatch->tables);
	g_free(dispatch);
}

static struct error *learn_offsets(struct dispatch *dispatch)
{
	static const char *const names[FIELD_COUNT][2] = {
		[TASK_UTASK] = { "task_struct", "utask" },
		[UTASK_VADDR] = { "uprobe_task", "vaddr" },
		[DATA_PROBE] = { "uprobe_dispatch_data", "tu" },
		[DATA_ADDRESS] = { "uprobe_dispatch_data", "bp_addr" },
		[PROBE_OFFSET] = { "trace_uprobe", "offset" },
		[PROBE_PATH] = { "trace_uprobe", "filename" },
	};

	if (!dispatch->has_offsets)
		dispatch->has_offsets =
			kernel_btf__find_offsets(names, FIELD_COUNT, dispatch->offsets);
	if (!dispatch->has_offsets)
		return error__new(ERROR_UNSUPPORTED, NO_KERNEL_BTF);
	return NULL;
}

/* Where the kernel may say that @probe is: it moves one at an entry past a mark, if it has any. */
static size_t places_of(const struct probe *probe, uint64_t places[2])
{
	const struct site *site = probe->site;
	const unsigned int mark = probe->event->target->arch->entry_mark_size;

	places[0] = places[1] = probe__in_kernel(probe) ? site->address : site->place;
	if (!probe__in_kernel(probe) || !mark || (site->offset && site->offset != mark))
		return 1;
	places[0] -= site->offset;
	places[1] = places[0] + mark;
	return 2;
}

static struct site_key key_of(const struct probe *probe, uint64_t place)
{
	struct site_key key = { place, "" };

	if (!probe__in_kernel(probe))
		g_strlcpy(key.path, probe->event->target->path, sizeof(key.path));
	return key;
}

/* A call must open before, and end after, a line that has the same instruction. */
static int firing_rank(const struct site *site)
{
	return site->role == SITE_CALL ? 0 : site->role == SITE_PLAIN ? 1 : FIRING_RANKS - 1;
}

/*
 * Numbers each of @probes, so that those at one place differ. The kernel runs the newest there
 * first, so they are taken last to first. The caller frees the result.
 */
static uint32_t *number_layers(const struct probe *probes, size_t count,
			       enum site_key_kind site_key)
{
	g_autoptr(GHashTable) depths = g_hash_table_new(NULL, NULL);
	uint32_t *layers = g_new0(uint32_t, count);

	for (size_t turn = FIRING_RANKS * count; turn--;) {
		const size_t i = turn % count;
		uint64_t places[2], file = 0;
		const size_t place_count = places_of(&probes[i], places);

		if (firing_rank(probes[i].site) != (int)(turn / count))
			continue;
		/* Paths whose hashes collide merely cost a layer. */
		if (site_key == SITE_KEY_OFFSET_AND_PATH && !probe__in_kernel(&probes[i])) {
			const struct site_key key = key_of(&probes[i], 0);

			file = (uint64_t)g_str_hash(key.path) << 32;
		}
		for (size_t j = 0; j < place_count; j++) {
			void *depth = g_hash_table_lookup(depths, (void *)(places[j] ^ file));

			layers[i] = MAX(layers[i], GPOINTER_TO_UINT(depth));
		}
		for (size_t j = 0; j < place_count; j++)
			g_hash_table_insert(depths, (void *)(places[j] ^ file),
					    GUINT_TO_POINTER(layers[i] + 1));
	}
	return layers;
}

static int compare_kinds(const void *left, const void *right, void *context)
{
	const struct probe *a = left, *b = right;
	const struct list_visitor *visitor = context;

	return COMPARE(probe__in_kernel(a), probe__in_kernel(b))
		       ?: COMPARE(a->site->role == SITE_RETURN, b->site->role == SITE_RETURN)
		       ?: COMPARE(a->event->is_for_all_tasks, b->event->is_for_all_tasks)
		       ?: visitor->compare && !probe__in_kernel(a) ? visitor->compare(a, b) : 0;
}

static struct error *for_each_layer(const struct probe *probes, size_t count,
				    const struct list_visitor *visitor)
{
	g_autofree uint32_t *layers = number_layers(probes, count, visitor->site_key);
	g_autofree struct probe *list = g_new(struct probe, count);

	for (size_t layer = 0, done = 0; done < count; layer++) {
		size_t size = 0;

		for (size_t i = 0; i < count; i++)
			if (layers[i] == layer)
				list[size++] = probes[i];
		TRY(visitor->visit(visitor->context, list, size));
		done += size;
	}
	return NULL;
}

struct error *probes__for_each_list(const struct probe *probes, size_t count,
				    const struct list_visitor *visitor)
{
	g_autofree struct probe *sorted = g_memdup2(probes, count * sizeof(*probes));
	size_t end;

	g_qsort_with_data(sorted, count, sizeof(*sorted), compare_kinds, (void *)visitor);
	for (size_t first = 0; first < count; first = end) {
		for (end = first + 1; end < count; end++)
			if (compare_kinds(&sorted[first], &sorted[end], (void *)visitor))
				break;
		TRY(for_each_layer(sorted + first, end - first, visitor));
	}
	return NULL;
}

static bool needs_paths(const struct probe_list *sites)
{
	for (size_t i = 0; i < sites->count && sites->site_key == SITE_KEY_OFFSET_AND_PATH; i++)
		if (!probe__in_kernel(&sites->probes[i]) &&
		    sites->probes[i].event->target != sites->probes[0].event->target)
			return true;
	return false;
}

/* The offset within a page is all that the program counter tells, and a return's not even that. */
bool probes__need_btf(const struct probe *probes, size_t count)
{
	const struct probe *taken[SMALLEST_PAGE] = { NULL };

	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		const struct probe **other = &taken[probe->site->place % SMALLEST_PAGE];

		if (probe__in_kernel(probe))
			continue;
		if (probe->site->role == SITE_RETURN ||
		    (*other && ((*other)->site->place != probe->site->place ||
				(*other)->event->target != probe->event->target)))
			return true;
		*other = probe;
	}
	return false;
}

static struct error *make_table(const struct probe_list *sites, size_t key_size, uint64_t mask,
				int *ret)
{
	g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, key_size);
	g_autoptr(GArray) cookies = array__new(uint64_t);

	for (size_t i = 0; i < sites->count; i++) {
		uint64_t places[2];

		for (size_t j = places_of(&sites->probes[i], places); j--;) {
			const struct site_key key = key_of(&sites->probes[i], places[j] & mask);

			g_array_append_val(keys, key);
			g_array_append_val(cookies, sites->cookies[i]);
		}
	}
	TRY(kernel_map__create(BPF_MAP_TYPE_HASH, key_size, sizeof(uint64_t), keys->len, ret));
	if (bpf_map_update_batch(*ret, keys->data, cookies->data, &(uint32_t){ keys->len }, NULL))
		return error__system(errno, "Cannot fill a BPF map");
	return NULL;
}

static void call_on_context(const struct compiler *compiler, enum bpf_func_id helper)
{
	code__move(compiler->code, R1, compiler->registers);
	code__call(compiler->code, helper);
}

static void emit_program_counter(const struct compiler *compiler)
{
	const struct arch *arch = compiler->arch;

	code__load(compiler->code, R0,
		   slot__at(compiler->registers,
			    arch->registers[arch->program_counter].pt_regs_offset),
		   8);
}

static void emit_kernel_key(const struct compiler *compiler, bool is_return, struct slot key)
{
	if (is_return) {
		call_on_context(compiler, BPF_FUNC_get_func_ip);
	} else {
		emit_program_counter(compiler);
		code__alu(compiler->code, R0, BPF_ADD, -compiler->arch->kprobe_skew);
	}
	code__store(compiler->code, key, R0, 8);
}

static void emit_key_within_page(const struct compiler *compiler, struct slot key)
{
	emit_program_counter(compiler);
	code__store(compiler->code, compiler->site_address, R0, 8);
	code__alu(compiler->code, R0, BPF_AND, SMALLEST_PAGE - 1);
	code__store(compiler->code, key, R0, 8);
}

/* The key's first word holds a pointer until it gets its own value. */
static void emit_user_key(const struct compiler *compiler, const int *offsets, struct slot key,
			  size_t key_size, struct label unknown)
{
	struct code *code = compiler->code;

	code__zero(code, key, key_size);
	code__call(code, BPF_FUNC_get_current_task);
	compiler__follow(compiler, offsets[TASK_UTASK], 8, unknown);
	compiler__follow(compiler, offsets[UTASK_VADDR], 8, unknown);
	code__store(code, key, R0, 8);
	compiler__follow(compiler, offsets[DATA_ADDRESS], 8, unknown);
	code__store(code, compiler->site_address, R0, 8);
	code__load(code, R0, key, 8);
	compiler__follow(compiler, offsets[DATA_PROBE], 8, unknown);
	if (key_size > sizeof(uint64_t)) {
		code__store(code, key, R0, 8);
		compiler__follow(compiler, offsets[PROBE_PATH], 8, unknown);
		code__move(code, R3, R0);
		code__address(code, R1, slot__plus(key, offsetof(struct site_key, path)));
		code__set(code, R2, key_size - offsetof(struct site_key, path));
		code__call(code, BPF_FUNC_probe_read_kernel_str);
		code__load(code, R0, key, 8);
	}
	compiler__follow(compiler, offsets[PROBE_OFFSET], 8, unknown);
	code__store(code, key, R0, 8);
}

static struct error *emit_lookup(struct dispatch *dispatch, const struct probe_list *sites,
				 const struct compiler *compiler, struct slot key,
				 struct label unknown)
{
	const bool is_within_page =
		!compiler->in_kernel && !probes__need_btf(sites->probes, sites->count);
	const size_t key_size =
		!is_within_page && needs_paths(sites) ? sizeof(struct site_key) : sizeof(uint64_t);
	autoclose int table = -1;

	if (compiler->in_kernel) {
		emit_kernel_key(compiler, sites->probes->site->role == SITE_RETURN, key);
	} else if (is_within_page) {
		emit_key_within_page(compiler, key);
	} else {
		TRY(learn_offsets(dispatch));
		emit_user_key(compiler, dispatch->offsets, key, key_size, unknown);
	}
	TRY(make_table(sites, key_size, is_within_page ? SMALLEST_PAGE - 1 : UINT64_MAX, &table));
	code__lookup(compiler->code, table, key, unknown);
	code__load(compiler->code, R0, slot__at(R0, 0), 8);
	g_array_append_vals(dispatch->tables, &(int){ g_steal_fd(&table) }, 1);
	return NULL;
}

struct error *dispatch__emit(struct dispatch *dispatch, const struct probe_list *sites,
			     const struct compiler *compiler, bool wants_address,
			     struct slot buffer, struct label unknown)
{
	const bool is_return = sites->probes->site->role == SITE_RETURN;

	wants_address &= !compiler->in_kernel;
	if (sites->site_key != SITE_KEY_COOKIE &&
	    (sites->count > 1 || (wants_address && is_return)))
		return emit_lookup(dispatch, sites, compiler, buffer, unknown);
	if (wants_address) {
		if (is_return)
			call_on_context(compiler, BPF_FUNC_get_func_ip);
		else
			emit_program_counter(compiler);
		code__store(compiler->code, compiler->site_address, R0, 8);
	}
	if (sites->count > 1)
		call_on_context(compiler, BPF_FUNC_get_attach_cookie);
	else
		code__set(compiler->code, R0, sites->cookies[0]);
	return NULL;
}
