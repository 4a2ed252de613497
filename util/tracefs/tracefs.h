/* The kernel's tracing file system: probe definitions go in, and events come out. */
#pragma once

#include <stdint.h>

#include "util/base/arena.h"
#include "util/base/error.h"

enum probe_kind {
	PROBE_KERNEL, /* kprobe_events */
	PROBE_USER, /* uprobe_events */
	PROBE_KIND_COUNT,
};

enum {
	TRACEFS_LINE_LIMIT = 4094
};

/* "kprobe_events" or "uprobe_events". */
const char *probe_kind__file(enum probe_kind kind);

struct tracefs;

/* Finds the mount. If there is none, makes one that only this process sees. */
must_check struct error *tracefs__open(struct tracefs **ret);
void tracefs__free(struct tracefs *tracefs);
DEFINE_AUTOFREE(tracefs)

/*
 * Opens the file that defines probes of @kind, as the first write would. The error tells missing
 * permission from lockdown, and is an ERROR_UNSUPPORTED if the kernel has no such probes.
 */
must_check struct error *tracefs__require(struct tracefs *tracefs, enum probe_kind kind);

/*
 * Writes one definition, which has no newline. A refusal is an ERROR_SYSTEM with the kernel's errno
 * and its reason from error_log. A line that would not reach the kernel whole is not written.
 */
must_check struct error *tracefs__write(struct tracefs *tracefs, enum probe_kind kind,
					const char *line);
/* Deletes an event with all its sites, or the whole @group if @name is "". */
must_check struct error *tracefs__delete(struct tracefs *tracefs, enum probe_kind kind,
					 const char *group, const char *name);

/* Fails if @line would not reach the kernel whole, as one definition. */
must_check struct error *tracefs__check_line(const char *line);

/* Waits for other runs that change kept probes, and keeps them out while @tracefs lives. */
must_check struct error *tracefs__lock(struct tracefs *tracefs, bool is_exclusive);

/*
 * Gives a text for the file at @path that can stand in a definition, even if @path has a space or
 * a #. It is good in this process and its forks, as long as @tracefs lives.
 */
must_check struct error *tracefs__spell_path(struct tracefs *tracefs, const char *path,
					     const char **ret);

/* Opens or reads the file at @path below the mount, such as "events/header_page". */
must_check struct error *tracefs__open_file(struct tracefs *tracefs, const char *path, int flags,
					    int *ret);
must_check struct error *tracefs__read(struct tracefs *tracefs, const char *path, GString *out);

/* Fails with ERROR_NOT_FOUND, and suggests near names, if there is no such event. */
must_check struct error *tracefs__event_format(struct tracefs *tracefs, const char *group,
					       const char *name, GString *out);

/* One line of kprobe_events or uprobe_events: a site. */
struct listed_probe {
	enum probe_kind kind;
	const char *line;
	const char *group, *name;
	const char *place; /* "_text+4566672", "loop:lo_ioctl+54", "/bin/app:0x00000000000011c0" */
	const char *const *words; /* "count=%dx:x64", and NULL at the end */
	bool is_return;
};

/* Returns false if @line defines no probe. The result lives in @arena and @line. */
bool listed_probe__parse(struct arena *arena, const char *line, struct listed_probe *probe);

/* Appends a struct listed_probe for each site of @kind, in the kernel's order, if it has any. */
must_check struct error *tracefs__list(struct tracefs *tracefs, enum probe_kind kind,
				       struct arena *arena, GArray *probes);
/* Takes the lock, and lists both kinds: kprobes first, and each kind sorted by its lines. */
must_check struct error *tracefs__lock_and_list(struct tracefs *tracefs, bool is_exclusive,
						struct arena *arena, GArray *probes);
