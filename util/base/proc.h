/* Readers of /proc. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	PID_LIMIT = 4 << 20 /* above all IDs: the kernel's PID_MAX_LIMIT */
};

/* The numbered entries of a folder in /proc, as pid_t: processes, threads or descriptors. */
GArray *proc__list(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The text of /proc/PID/@name, which is empty if it cannot be read. The caller frees it. */
char *proc__read(pid_t pid, const char *name);

/* The number on the line "@key:" of a file in /proc, or -1. A leading 0 makes it octal. */
long proc__field(const char *key, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A thread's name, for the caller to free, or NULL if it is gone. */
char *task__comm(pid_t tid);
/* It is 0 for a parent outside the PID namespace, and -1 if the process is gone. */
pid_t process__parent(pid_t pid);
/* False once all of its threads have ended, even if it has not been waited for. */
bool process__is_alive(pid_t pid);

/* Names probe's PID namespace. It is 0 if that is not known. */
ino_t pid_namespace__id(void);
/* Whether that is the initial one, whose IDs trace events hold. */
bool pid_namespace__is_initial(void);

/* CLOCK_MONOTONIC as the kernel stamps its records, without the offset of a time namespace. */
uint64_t kernel_clock__now_ns(void);
