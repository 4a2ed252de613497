/* Where the value of a pointer comes from, by a backward slice of its function's code. */
#pragma once

#include "util/resolve/code/body.h"

enum {
	ORIGIN_LOAD_LIMIT = 8
};

/* A root, from which the value is reached by loads: *(*(root + offsets[1]) + offsets[0]). */
struct pointer_origin {
	enum {
		ROOT_UNKNOWN,
		ROOT_PARAMETER, /* the one at index @number */
		ROOT_RESULT, /* of the function at @number */
		ROOT_CONSTANT, /* @number */
	} root;
	uint16_t load_count;
	uint16_t is_displaced; /* a number is added after the last load */
	uint64_t number;
	int32_t offsets[ORIGIN_LOAD_LIMIT]; /* the last load's first */
};

/* Appends a struct pointer_origin for each way to the value that @move gives before @index. */
void pointer_origins__find(const struct arch *arch, const struct body *body, int index,
			   struct move move, GArray *origins);
