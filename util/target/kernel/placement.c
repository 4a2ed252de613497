/* Where the running kernel has a target's addresses, and how tracefs is told of them. */
#include "util/base/array.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/procfs/kallsyms.h"
#include "util/target/symtab.h"

struct piece {
	uint64_t address, runtime, size;
};

struct placement {
	GArray *pieces;
	const char *base_name; /* the running kernel's first symbol of text, or NULL */
	uint64_t base, runtime_base;
	GHashTable *hidden; /* the names that a module shares with others; made on first use */
};

/* Some arm64 kernels have no _text in kallsyms. It comes before _stext, or at the same address. */
static bool note_base(const struct kallsyms_line *line, void *context)
{
	struct placement *placement = context;
	bool is_text = !strcmp(line->name, "_text");

	if (is_text || !strcmp(line->name, "_stext")) {
		placement->base_name = is_text ? "_text" : "_stext";
		placement->runtime_base = line->address;
		return !is_text;
	}
	return !placement->base_name || (line->address == placement->runtime_base &&
					 (line->address || line->name[0] == '_'));
}

static void locate_kernel(struct target *target, struct placement *placement)
{
	struct symtab *symtab = target__code_symtab(target);
	struct piece piece;

	error__free(kallsyms__read(note_base, placement));
	if (!placement->base_name || symtab->addresses_are_made_up ||
	    !symtab__find(symtab, placement->base_name, &placement->base, 1)) {
		placement->base_name = NULL;
		return;
	}
	piece = (struct piece){ placement->base, placement->runtime_base, 0 };
	if (target->file) {
		array_for_each (const struct section, section, target->file->sections) {
			const Elf64_Shdr *header = &section->header;

			if (section__is_loaded(section) && header->sh_addr >= piece.address)
				piece.size = MAX(piece.size,
						 header->sh_addr + header->sh_size - piece.address);
		}
	}
	if (piece.runtime && piece.size)
		g_array_append_val(placement->pieces, piece);
}

static void locate_module(const struct target *target, struct placement *placement)
{
	array_for_each (const struct section, section, target->file->sections) {
		struct piece piece = { section->header.sh_addr, 0, section->header.sh_size };
		g_autofree char *path = NULL, *text = NULL;

		/* The memory of init code is freed, and soon holds another module. */
		if (!section__is_loaded(section) || g_str_has_prefix(section->name, ".init"))
			continue;
		path = g_strdup_printf("/sys/module/%s/sections/%s", target->identity.name,
				       section->name);
		if (!strchr(section->name, '/') && g_file_get_contents(path, &text, NULL, NULL))
			piece.runtime = strtoull(text, NULL, 16);
		if (piece.runtime)
			g_array_append_val(placement->pieces, piece);
	}
}

static struct placement *placement_of(struct target *target)
{
	if (target->placement)
		return target->placement;
	target->placement =
		arena__struct(target->arena, placement, arena__array(target->arena, struct piece));
	if (target->identity.is_running && target->identity.kind == TARGET_KERNEL)
		locate_kernel(target, target->placement);
	else if (target->identity.is_running && target->file)
		locate_module(target, target->placement);
	return target->placement;
}

static bool translate(struct target *target, uint64_t value, bool to_runtime, uint64_t *ret)
{
	struct symbol symbol;

	if (!target->file) {
		*ret = value;
		return !target__code_symtab(target)->addresses_are_made_up &&
		       target__symbol_at(target, value, &symbol);
	}
	array_for_each (const struct piece, piece, placement_of(target)->pieces) {
		uint64_t offset = value - (to_runtime ? piece->address : piece->runtime);

		if (offset < piece->size) {
			*ret = (to_runtime ? piece->runtime : piece->address) + offset;
			return true;
		}
	}
	return false;
}

bool target__to_runtime(struct target *target, uint64_t address, uint64_t *ret)
{
	return translate(target, address, true, ret);
}

bool target__from_runtime(struct target *target, uint64_t runtime, uint64_t *ret)
{
	return translate(target, runtime, false, ret);
}

/* A space or a colon in a name would change the meaning of a line in tracefs. */
static bool can_be_base(struct symtab *symtab, const char *name)
{
	uint64_t addresses[2];

	for (const char *at = name; *at; at++)
		if (!g_ascii_isalnum(*at) && !strchr("_.$", *at))
			return false;
	return symtab__find(symtab, name, addresses, 2) == 1;
}

/* Steps back from @address until it meets a symbol that can be its base. */
static bool find_base_symbol(struct target *target, uint64_t address, struct symbol *symbol)
{
	struct symtab *symtab = target__symtab(target);
	const char *section = target__section_at(target, address);
	unsigned int gap = 0;

	while (gap < 4096 && target__section_at(target, address) == section) {
		if (!target__symbol_at(target, address, symbol)) {
			address--;
			gap++;
			continue;
		}
		if (can_be_base(symtab, symbol->name))
			return true;
		if (symtab->addresses_are_made_up)
			break;
		address = symbol->address - 1;
		gap = 0;
	}
	return false;
}

static struct error *no_base_symbol(struct target *target, uint64_t address)
{
	struct symbol symbol;

	if (!target__symbol_at(target, address, &symbol))
		return error__new(ERROR_NO_POINT, "No symbol of %s is near that address.",
				  target->identity.name);
	if (target__symtab(target)->addresses_are_made_up)
		return error__new(ERROR_NO_POINT,
				  "Several symbols are called %s, and /proc/kallsyms hides their "
				  "addresses. Run as root, with kernel.kptr_restrict below 2.",
				  symbol.name);
	return error__new(ERROR_NO_POINT,
			  "The kernel cannot tell this %s from another in %s, and no symbol before "
			  "it has a name of its own.",
			  symbol.name, target->identity.name);
}

struct error *target__base_symbol(struct target *target, uint64_t address, const char **symbol,
				  uint64_t *offset)
{
	const struct target_options *options = target->options;
	struct symbol base;

	if (target->identity.kind == TARGET_KERNEL && !(options->vmlinux && options->any_vmlinux)) {
		const struct placement *placement = placement_of(target);

		if (placement->base_name && address >= placement->base) {
			*symbol = placement->base_name;
			*offset = address - placement->base;
			return NULL;
		}
	}
	if (!find_base_symbol(target, address, &base))
		return no_base_symbol(target, address);
	*symbol = base.name;
	*offset = address - base.address;
	return NULL;
}

static bool note_hidden(const struct kallsyms_line *line, void *context)
{
	struct target *target = context;
	uint64_t address;

	if (g_strcmp0(line->module, target->identity.name) &&
	    symtab__find(target__symtab(target), line->name, &address, 1))
		g_hash_table_add(target->placement->hidden,
				 arena__strdup(target->arena, line->name));
	return true;
}

/* An argument cannot name a module, so the kernel takes the first symbol of that name in any. */
static bool is_hidden(struct target *target, const char *name)
{
	struct placement *placement;

	if (target->identity.kind != TARGET_MODULE || target->options->any_vmlinux)
		return false;
	placement = placement_of(target);
	if (!placement->hidden) {
		placement->hidden = arena__text_table(target->arena);
		error__free(kallsyms__read(note_hidden, target));
	}
	return g_hash_table_contains(placement->hidden, name);
}

struct error *target__data_base_symbol(struct target *target, uint64_t address, const char **symbol,
				       uint64_t *offset)
{
	struct symbol base;

	for (uint64_t from = address; find_base_symbol(target, from, &base);
	     from = base.address - 1) {
		*symbol = base.name;
		*offset = address - base.address;
		if (!is_hidden(target, base.name))
			return NULL;
		if (target__section_at(target, base.address - 1) !=
		    target__section_at(target, address))
			break;
	}
	return no_base_symbol(target, address);
}

bool target__symbol_address(struct target *target, const char *symbol, uint64_t offset,
			    uint64_t *ret)
{
	struct symtab *symtab = target__symtab(target);

	if (symtab->addresses_are_made_up &&
	    (!strcmp(symbol, "_text") || !strcmp(symbol, "_stext")))
		return false;
	if (!symtab__find(symtab, symbol, ret, 1))
		return false;
	*ret += offset;
	return true;
}
