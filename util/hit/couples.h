/*
 * Events that exist already know nothing of each other, but by their names two may be the ends of
 * a call: F and F__return, or sys_enter_F and sys_exit_F. For --latency and --graph, each such
 * couple becomes one paired event.
 */
#pragma once

#include "util/hit/hit.h"

struct couples;

/* Appends the paired events to @plan, which must outlive the result. */
struct couples *couples__new(struct plan *plan);
void couples__free(struct couples *couples);
DEFINE_AUTOFREE(couples)

/* Takes over @couples. The sink goes before the one that pairs calls. */
struct sink *couples_sink__new(struct couples *couples, struct sink *next);
