#include "cmd/help.h"

#include "cmd/option_table.h"

static const char examples[] =
	"probe puts dynamic probes on the kernel, modules and programs. It takes all that\n"
	"perf probe takes, and can also show the hits at once.\n"
	"\n"
	"  probe -a 'do_sys_openat2 filename:ustring' --trace -- ls    print each hit\n"
	"  probe -x libc -a 'malloc bytes' --count --by bytes -p 1234  count by value\n"
	"  probe -a 'tcp_*' --latency --duration 10                    time the calls\n"
	"  probe -a 'vfs_read count file->f_flags'                     add one that stays\n"
	"  probe -x ./app -L main                                      see the lines\n"
	"\n";

static const char usage[] =
	" Usage: probe [OPTION...] [-x BINARY | -m MODULE] -a DEF ... [ACTION [-- COMMAND...]]\n"
	"    or: probe [OPTION...] -d FILTER | -l | -F | -L RANGE | -V POINT\n"
	"   DEF: [[GROUP:]EVENT=]POINT [[NAME=]ARG[:TYPE] ...]\n"
	" POINT: FUNC[@SRC][:LINE|+OFFSET|%return|;PATTERN] | SRC:LINE | 0xADDR | %MARKER\n";

static const char *const section_titles[] = {
	[SECTION_COMMANDS] = "Commands",
	[SECTION_TARGETS] = "Targets (-x, -m and --kernel apply to the definitions after them)",
	[SECTION_LIVE_ACTIONS] = "Live actions (the probes last only as long as the command)",
	[SECTION_LIVE_MODIFIERS] = "With a live action",
	[SECTION_MODIFIERS] = "Other options",
};

static void print_option(FILE *out, const struct option_entry *entry)
{
	const char letter[] = { '-', entry->letter, ',', '\0' };
	g_autofree char *name = g_strjoin(" ", entry->name, entry->value, NULL);

	fprintf(out, "  %3s --%-17s %s\n", entry->letter ? letter : "", name, entry->help);
}

void help__print(FILE *out)
{
	fprintf(out, "%s%s", examples, usage);
	for (const struct option_entry *entry = option_table; entry->name; entry++) {
		if (entry == option_table || entry->section != entry[-1].section)
			fprintf(out, "\n%s:\n", section_titles[entry->section]);
		print_option(out, entry);
	}
	fputs("\nThe manual is `man probe`.\n", out);
}

void help__print_usage(FILE *out)
{
	fprintf(out, "\n%s\n`probe --help` lists the options.\n", usage);
}
