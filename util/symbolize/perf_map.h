/* /tmp/perf-PID.map, in which a JIT names the code that it makes. */
#pragma once

#include "util/symbolize/dso.h"

struct perf_map;

/* The file need not exist yet. Frames live in @arena, and so outlast the map. */
struct perf_map *perf_map__new(pid_t pid, bool is_live, struct arena *arena);
/* It reads the file a last time, for the sake of provisional frames. */
void perf_map__free(struct perf_map *map);

/* Takes in what has been written since the last call. */
void perf_map__refresh(struct perf_map *map);

/*
 * Returns NULL if the file does not name @address. With @may_wait it then returns a provisional
 * frame, up to a limit.
 */
const struct resolved_ip *perf_map__resolve_ip(struct perf_map *map, uint64_t address,
					       bool is_return, bool may_wait);
