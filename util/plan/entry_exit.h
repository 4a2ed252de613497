/*
 * Events that exist already know nothing of each other, but by their names two may be the entry and
 * the exit of a call: F and F__return, or sys_enter_F and sys_exit_F. For --latency and --graph,
 * each such two serve one paired event.
 */
#pragma once

#include "util/plan/plan.h"

/* Appends the paired events, and returns whether there are any. */
bool plan__join_entries_and_exits(struct plan *plan);
