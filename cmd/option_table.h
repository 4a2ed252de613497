/* Every option, as data. Parsing, help and completion all read this one table. */
#pragma once

#include "cmd/options.h"

enum option_section {
	SECTION_COMMANDS,
	SECTION_TARGETS,
	SECTION_LIVE_ACTIONS,
	SECTION_LIVE_MODIFIERS,
	SECTION_MODIFIERS,
};

/* What a shell can offer for an option's value. */
enum completion {
	COMPLETE_NOTHING,
	COMPLETE_FILE,
	COMPLETE_FOLDER,
	COMPLETE_FUNCTION,
	COMPLETE_PROBE,
	COMPLETE_EVENT,
	COMPLETE_FUNCTION_OR_EVENT,
	COMPLETE_MODULE,
	COMPLETE_PID,
	COMPLETE_COMM,
	COMPLETE_BACKEND,
};

/* The state of one pass over the command line. */
struct option_parser {
	struct options *options;
	const struct option_entry *entry; /* the option in hand */
	bool negated; /* it was written --no-NAME */
	const struct option_entry *command, *report; /* the options that chose these */
	const struct option_entry *live, *live_modifier; /* one of each that was given */
	size_t specs_before_target; /* how many definitions came before the last target */
	const struct option_entry *latest_point; /* the last -a, -e or --until */
	pid_t namespace_pid;
	int verbosity;
	bool has_from;
};

struct option_entry {
	char letter; /* or 0 */
	const char *name;
	const char *value; /* its name in the help, in [] if it may be left out; NULL for none */
	const char *help;
	enum option_section section;
	enum completion completion;
	bool is_perfs; /* perf has it too, so it wins an ambiguous abbreviation */
	enum action action; /* the command that it chooses */
	enum report_kind report;
	/* Takes the value, or NULL for none. @field is its offset in struct options. */
	struct error *(*take)(struct option_parser *parser, const char *value);
	size_t field;
};

/* The last entry has no name. */
extern const struct option_entry option_table[];
/* What --attach takes, and NULL. */
extern const char *const backend_names[];

bool option_entry__is_negatable(const struct option_entry *entry);

/* Adds the definition @text for the current target. */
must_check struct error *option_parser__add_spec(struct option_parser *parser, const char *text);
void option_parser__set_target(struct option_parser *parser, enum target_kind kind,
			       const char *name);
