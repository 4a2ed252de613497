/* Reads the kprobe blacklist and the ftrace sites from debugfs, tracefs and /proc/kcore. */
#include "util/target/kernel/listings.h"

#include "util/target/kernel.h"
#include "util/target/procfs/kcore.h"
#include "util/target/procfs/running.h"
#include "util/target/procfs/seq_file.h"
#include "util/target/symtab.h"

#define NAMESAKE_LIMIT 256

/* Cuts up "NAME [MODULE]", and returns the name if it belongs to @target. */
static const char *own_name(const struct target *target, char *text)
{
	const char *name = strsep(&text, " ");
	const char *module = text && *text++ == '[' ? strsep(&text, "]") : NULL;

	if (target->identity.kind == TARGET_KERNEL)
		return module ? NULL : name;
	return g_strcmp0(module, target->identity.name) ? NULL : name;
}

void listings__read_blacklist(struct target *target, GArray *addresses)
{
	autofree(seq_file) file = seq_file__open("/sys/kernel/debug/kprobes/blacklist");

	/* "0xSTART-0xEND\tNAME [MODULE]", with addresses of 0 if they are hidden */
	for (char *line; file && (line = seq_file__line(file));) {
		uint64_t runtime = strtoull(line, NULL, 16), address;
		char *tab = strchr(line, '\t');
		const char *name = tab ? own_name(target, tab + 1) : NULL;

		if (name && symtab__is_real_name(name) &&
		    (target__from_runtime(target, runtime, &address) ||
		     symtab__find(target__code_symtab(target), name, &address, 1)))
			g_array_append_val(addresses, address);
	}
}

struct ftrace_listing {
	struct target *target;
	struct seq_file *file;
	bool has_addresses;
	GHashTable *functions; /* the addresses of those read so far */
	/*
	 * The list takes longer than all else in a lookup together, so a live run looks at the
	 * code.
	 */
	const struct kcore *kcore;
};

/* A module's last symbol seems to cover whatever follows it, such as a tracer's trampoline. */
static bool is_ordinary_function(struct target *target, uint64_t address)
{
	static const char *const tracers[] = { "ftrace_caller", "ftrace_regs_caller", "__fentry__",
					       NULL };
	struct symbol symbol;

	return target->identity.kind == TARGET_KERNEL &&
	       target__symbol_at(target, address, &symbol) &&
	       !g_strv_contains(tracers, symbol.name);
}

static enum ftrace_evidence evidence_in_code(const struct ftrace_listing *listing, uint64_t address)
{
	uint8_t bytes[ARCH_OPENING_SIZE];
	enum ftrace_evidence evidence;
	uint64_t callee = 0;

	if (!listing->kcore || !kcore__read(listing->kcore, address, bytes, sizeof(bytes)) ||
	    !*bytes)
		return FTRACE_UNCLEAR;
	evidence = listing->target->identity.arch->kernel.ftrace_evidence(bytes, address, &callee);
	return callee && !is_ordinary_function(listing->target, callee) ? FTRACE_UNCLEAR : evidence;
}

static struct seq_file *open_in_tracefs(const char *name)
{
	g_autofree char *path = g_strconcat("/sys/kernel/tracing/", name, NULL);
	g_autofree char *old_path = g_strconcat("/sys/kernel/debug/tracing/", name, NULL);

	return seq_file__open(path) ?: seq_file__open(old_path);
}

struct ftrace_listing *ftrace_listing__open(struct target *target)
{
	const bool has_addresses =
		!target->file && !target__code_symtab(target)->addresses_are_made_up;
	struct ftrace_listing *listing = arena__struct(target->arena, ftrace_listing, target);

	if (has_addresses)
		listing->file = open_in_tracefs("available_filter_functions_addrs");
	listing->has_addresses = listing->file;
	if (!listing->file && !(listing->file = open_in_tracefs("available_filter_functions")))
		return NULL;
	listing->functions = arena__table(target->arena);
	arena__own(target->arena, seq_file__free, listing->file);
	if (has_addresses && target->options->is_live &&
	    target->identity.arch->kernel.ftrace_evidence)
		listing->kcore = kcore__open(target->arena);
	return listing;
}

/* Without an address, a line stands for every function of that name. */
static void add_line(struct ftrace_listing *listing, char *line)
{
	uint64_t site = listing->has_addresses ? seq_file__take_address(&line) : 0;
	const char *name = own_name(listing->target, line + (*line == ' '));
	uint64_t addresses[NAMESAKE_LIMIT];
	struct symbol symbol;
	size_t count = 0;

	if (name && !site)
		count = symtab__find(target__code_symtab(listing->target), name, addresses,
				     NAMESAKE_LIMIT);
	else if (name && target__symbol_at(listing->target, site, &symbol))
		addresses[count++] = symbol.address;
	for (size_t i = 0; i < count; i++)
		g_hash_table_add(listing->functions, GSIZE_TO_POINTER(addresses[i]));
}

bool ftrace_listing__has(struct ftrace_listing *listing, uint64_t address)
{
	const enum ftrace_evidence evidence = evidence_in_code(listing, address);

	if (evidence != FTRACE_UNCLEAR)
		return evidence == FTRACE_SITE;
	while (!g_hash_table_contains(listing->functions, GSIZE_TO_POINTER(address))) {
		char *line = seq_file__line(listing->file);

		if (!line)
			return false;
		add_line(listing, line);
	}
	return true;
}

bool listings__allow_notrace(void)
{
	g_autofree char *release = running__release();
	g_autofree char *path = g_strconcat("/boot/config-", release, NULL);
	g_autofree char *config = NULL;

	return g_file_get_contents(path, &config, NULL, NULL) &&
	       strstr(config, "\nCONFIG_KPROBE_EVENTS_ON_NOTRACE=y");
}
