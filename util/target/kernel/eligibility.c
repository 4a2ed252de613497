/*
 * Foretells the kernel's checks on a kprobe: check_kprobe_address_safe(), within_notrace_func().
 *
 *	Refused			Known from an image		Without one
 *	init and exit code	its sections			kallsyms
 *	blacklisted code	_kprobe_blacklist, sections	kallsyms, kprobes/blacklist
 *	no ftrace site		__mcount_loc			available_filter_functions
 *	patched instructions	their tables			left to the kernel
 *
 * For ftrace sites, a live run on x86-64 goes by a function's first bytes in /proc/kcore, which is
 * quicker, and leaves the few that it misjudges to the kernel.
 */
#include "util/base/array.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/kernel/listings.h"
#include "util/target/kernel/tables.h"
#include "util/target/symtab.h"

/* Sorting a table costs about as much as this many passes over it. */
#define SEARCHES_BEFORE_SORTING 64
#define ALIAS_LIMIT 2 /* as a system call has */

static const struct text_bounds common_blacklisted_texts[] = {
	{ "__kprobes_text_start", "__kprobes_text_end" },
	{ "__noinstr_text_start", "__noinstr_text_end" },
	{ "__entry_text_start", "__entry_text_end" },
};

#define BLACKLISTED_TEXTS (G_N_ELEMENTS(common_blacklisted_texts) + ARCH_BLACKLISTED_TEXTS)

struct address_set {
	GArray *addresses;
	unsigned int searches;
};

struct probe_rules {
	struct address_range text, blacklisted_text[BLACKLISTED_TEXTS];
	struct address_set ftrace_sites, blacklist, patched;
	struct ftrace_listing *ftrace_listing; /* in place of @ftrace_sites, or NULL */
	bool knows_ftrace_sites;
	int allows_notrace; /* -1 until known */
};

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The kernel's build sorts its largest table. */
static void address_set__notice_order(struct address_set *set)
{
	const uint64_t *all = (const uint64_t *)(void *)set->addresses->data;

	for (size_t i = 1; i < set->addresses->len; i++)
		if (all[i] < all[i - 1])
			return;
	set->searches = SEARCHES_BEFORE_SORTING;
}

static bool address_set__meets(struct address_set *set, uint64_t start, uint64_t size)
{
	const uint64_t *all = (const uint64_t *)(void *)set->addresses->data;
	size_t low;

	if (!set->searches)
		address_set__notice_order(set);
	if (set->searches < SEARCHES_BEFORE_SORTING) {
		if (++set->searches == SEARCHES_BEFORE_SORTING)
			g_array_sort(set->addresses, compare_addresses);
		array_for_each (const uint64_t, address, set->addresses)
			if (*address - start < size)
				return true;
		return false;
	}
	low = BISECT(i, set->addresses->len, all[i] < start);
	return low < set->addresses->len && all[low] - start < size;
}

static void read_spans(const struct target *target, GHashTable *symbols, struct probe_rules *rules)
{
	const struct text_bounds *own = target->identity.arch->kernel.blacklisted_texts;
	struct address_range *next = rules->blacklisted_text;

	rules->text = linker_symbols__range(symbols, "_stext", "_etext");
	for (size_t i = 0; i < G_N_ELEMENTS(common_blacklisted_texts); i++)
		*next++ = linker_symbols__range(symbols, common_blacklisted_texts[i].start,
						common_blacklisted_texts[i].end);
	for (size_t i = 0; i < ARCH_BLACKLISTED_TEXTS && own[i].start; i++)
		*next++ = linker_symbols__range(symbols, own[i].start, own[i].end);
}

static void read_tables(struct target *target, GHashTable *symbols, struct probe_rules *rules)
{
	bool is_running = target->identity.is_running;

	rules->knows_ftrace_sites =
		kernel_table__read(target, symbols, TABLE_FTRACE, rules->ftrace_sites.addresses);
	if (!rules->knows_ftrace_sites && is_running) {
		rules->ftrace_listing = ftrace_listing__open(target);
		rules->knows_ftrace_sites = rules->ftrace_listing;
	}
	if (!kernel_table__read(target, symbols, TABLE_BLACKLIST, rules->blacklist.addresses) &&
	    is_running && !rules->ftrace_sites.addresses->len)
		listings__read_blacklist(target, rules->blacklist.addresses);
	kernel_table__read(target, symbols, TABLE_JUMP_LABELS, rules->patched.addresses);
	kernel_table__read(target, symbols, TABLE_STATIC_CALLS, rules->patched.addresses);
	kernel_table__read(target, symbols, TABLE_BUGS, rules->patched.addresses);
	if (target->identity.arch->kernel.refuses_extable)
		kernel_table__read(target, symbols, TABLE_EXCEPTIONS, rules->patched.addresses);
}

static struct probe_rules *rules_of(struct target *target)
{
	struct probe_rules *rules = target->probe_rules;
	g_autoptr(GHashTable) symbols = NULL;

	if (rules)
		return rules;
	rules = target->probe_rules = arena__make(target->arena, struct probe_rules, 1);
	rules->ftrace_sites.addresses = arena__array(target->arena, uint64_t);
	rules->blacklist.addresses = arena__array(target->arena, uint64_t);
	rules->patched.addresses = arena__array(target->arena, uint64_t);
	rules->allows_notrace = -1;
	symbols = linker_symbols__read(target);
	read_spans(target, symbols, rules);
	read_tables(target, symbols, rules);
	return rules;
}

static bool is_lasting_text(struct target *target, uint64_t address)
{
	const char *section = target__section_at(target, address);

	if (!target__is_code(target, address))
		return false;
	/* A probe that waits for its module is armed before the module's init code runs. */
	if (target->identity.kind == TARGET_MODULE)
		return !target->identity.is_running || !section ||
		       !g_str_has_prefix(section, ".init");
	return !rules_of(target)->text.end || address_range__holds(rules_of(target)->text, address);
}

static bool is_in_blacklisted_text(struct target *target, uint64_t address)
{
	const char *section = target__section_at(target, address);

	if (target->identity.kind == TARGET_MODULE)
		return !g_strcmp0(section, ".kprobes.text") || !g_strcmp0(section, ".noinstr.text");
	for (size_t i = 0; i < BLACKLISTED_TEXTS; i++)
		if (address_range__holds(rules_of(target)->blacklisted_text[i], address))
			return true;
	return false;
}

static bool is_blacklisted(struct target *target, const struct symbol *function)
{
	return is_in_blacklisted_text(target, function->address) ||
	       address_set__meets(&rules_of(target)->blacklist, function->address, 1);
}

static bool is_traceable(struct target *target, const struct symbol *function)
{
	struct probe_rules *rules = rules_of(target);

	if (rules->ftrace_listing)
		return ftrace_listing__has(rules->ftrace_listing, function->address);
	return address_set__meets(&rules->ftrace_sites, function->address, function->size);
}

/*
 * tracefs lists only the first of a function's names, and with hidden addresses nothing shows which
 * names are aliases, except that padding symbols lie between functions.
 */
static bool may_be_traceable(struct target *target, const struct symbol *function)
{
	int steps = target__code_symtab(target)->addresses_are_made_up ? ALIAS_LIMIT : 0;
	struct symbol name = *function;

	while (!is_traceable(target, &name))
		if (!steps-- || !target__symbol_at(target, name.address - 1, &name))
			return false;
	return true;
}

static bool refuses_notrace(struct target *target)
{
	struct probe_rules *rules = rules_of(target);

	if (rules->allows_notrace < 0)
		rules->allows_notrace = target->identity.is_running && listings__allow_notrace();
	return rules->knows_ftrace_sites && !rules->allows_notrace;
}

/* The kernel judges a part such as f.cold by f as well, taking the first symbol of that name. */
static bool find_whole(struct target *target, const struct symbol *part, struct symbol *whole)
{
	g_autofree char *name = g_strndup(part->name, strcspn(part->name, "."));
	uint64_t addresses[16], first = UINT64_MAX;
	size_t count;

	if (!strchr(part->name, '.'))
		return false;
	count = symtab__find(target__code_symtab(target), name, addresses, G_N_ELEMENTS(addresses));
	for (size_t i = 0; i < count; i++)
		first = MIN(first, addresses[i]);
	return count && target__symbol_at(target, first, whole);
}

static bool cpu_refuses(struct target *target, const struct symbol *function, uint64_t address)
{
	const struct kernel_traits *kernel = &target->identity.arch->kernel;
	const size_t before = MIN(address - function->address, ARCH_KPROBE_LOOK_BACK);
	size_t size;
	const uint8_t *code = target__bytes(target, address - before, &size);

	return code && kernel->refuses_kprobe && kernel->refuses_kprobe(code, before, size);
}

enum {
	TEXT_PAGE_SIZE = 4096
};

/* Until 6.4, a module's data followed its text in one mapping. */
static bool has_guard_page(const struct elf_file *file)
{
	return strverscmp(module_file__info(file, "vermagic") ?: "", "6.4") >= 0;
}

static bool is_init(const struct section *section)
{
	return g_str_has_prefix(section->name, ".init");
}

static bool is_laid_out_with(const struct section *section, const struct section *home)
{
	return section->header.sh_flags & SHF_EXECINSTR && section__is_loaded(section) &&
	       section->data && is_init(section) == is_init(home);
}

/* Whether a symbol of any type lies after @address, in its section or a later one of that text. */
static bool has_later_symbol(struct target *target, const struct section *home, uint64_t address)
{
	const struct symtab *symtab = target__code_symtab(target);

	for (uint32_t number = 0; number < symtab->count; number++) {
		const struct section *section;
		Elf64_Sym entry;

		if (!symtab__entry(symtab, number, &entry) || entry.st_value <= address)
			continue;
		section = elf_file__section_at(target->file, entry.st_value);
		if (section && section >= home && is_laid_out_with(section, home) &&
		    *symtab__name(symtab, number) && *symtab__name(symtab, number) != '.')
			return true;
	}
	return false;
}

static void pad(GByteArray *text, uint64_t alignment)
{
	while (text->len % CLAMP(alignment, 1, TEXT_PAGE_SIZE))
		g_byte_array_append(text, (const uint8_t[]){ 0 }, 1);
}

/*
 * Before x86 Linux turns a kprobe into a jump, can_optimize() decodes the function up to the next
 * symbol. For the last one of a module's init or core text, that is up to the end of the page,
 * through the zeros that fill it. An instruction that straddles that end takes the decoder into the
 * guard page, and the kernel oopses.
 */
static bool module_text__is_overrun(struct target *target, const struct symbol *function)
{
	const struct section *home = elf_file__section_at(target->file, function->address);
	g_autoptr(GByteArray) text = g_byte_array_new();
	struct instruction instruction;
	size_t at = 0;

	/* Most functions are plainly not the last. */
	if (!home ||
	    function->address + function->size + TEXT_PAGE_SIZE < home->header.sh_addr + home->size)
		return false;
	if (!has_guard_page(target->file) || has_later_symbol(target, home, function->address))
		return false;
	/* As the kernel's layout_sections() does. */
	array_for_each (const struct section, section, target->file->sections) {
		if (!is_laid_out_with(section, home))
			continue;
		pad(text, section->header.sh_addralign);
		if (section == home)
			at = text->len + function->address - home->header.sh_addr;
		g_byte_array_append(text, section->data, section->size);
	}
	pad(text, TEXT_PAGE_SIZE);
	for (; at < text->len; at += instruction.length)
		if (!target->identity.arch->decode(text->data + at, text->len - at, 0,
						   &instruction))
			return true;
	return false;
}

/* A kprobe at an ftrace site, or moved there from the entry, is never optimised. */
bool target__kprobe_oopses(struct target *target, uint64_t address)
{
	struct symbol function;

	if (target->identity.kind != TARGET_MODULE || !target->file ||
	    !target->identity.arch->kernel.has_optprobes ||
	    !target__symbol_at(target, address, &function) ||
	    !module_text__is_overrun(target, &function))
		return false;
	if (!is_traceable(target, &function))
		return !refuses_notrace(target);
	return address != function.address &&
	       !address_set__meets(&rules_of(target)->ftrace_sites, address, 1);
}

enum kprobe_eligibility target__kprobe_eligibility(struct target *target, uint64_t address)
{
	struct symbol function, whole;
	bool has_whole;

	if (target->identity.kind == TARGET_BINARY)
		return KERNEL_TAKES_PROBE;
	if (!is_lasting_text(target, address))
		return KERNEL_NOT_TEXT;
	if (is_in_blacklisted_text(target, address))
		return KERNEL_BLACKLISTED;
	if (!target__symbol_at(target, address, &function))
		return KERNEL_TAKES_PROBE;
	has_whole = find_whole(target, &function, &whole);
	if (is_blacklisted(target, &function) || (has_whole && is_blacklisted(target, &whole)))
		return KERNEL_BLACKLISTED;
	if (!(has_whole && is_traceable(target, &whole)) && !may_be_traceable(target, &function) &&
	    refuses_notrace(target))
		return KERNEL_NOTRACE;
	if (target__kprobe_oopses(target, address))
		return KERNEL_OOPSES;
	if (address_set__meets(&rules_of(target)->patched, address, 1) ||
	    cpu_refuses(target, &function, address))
		return KERNEL_PATCHED;
	return KERNEL_TAKES_PROBE;
}

bool target__has_ftrace_site(struct target *target, uint64_t address)
{
	struct symbol function;

	return target->identity.kind != TARGET_BINARY &&
	       target__symbol_at(target, address, &function) && function.address == address &&
	       is_lasting_text(target, address) && is_traceable(target, &function);
}
