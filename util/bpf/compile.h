/*
 * The compiler of fetches to BPF. Its code spoils R0 to R5 and some stack of its own, and goes to
 * a label of the caller's if memory cannot be read or the value is unavailable.
 */
#pragma once

#include "util/bpf/code.h"
#include "util/hit/records.h"
#include "util/plan/fetch.h"

struct compiler {
	struct code *code;
	const struct arch *arch;
	bool in_kernel; /* where the sites are */
	enum reg registers; /* one of R6 to R9, which holds the address of the pt_regs */
	/* The caller stores the site's run-time address here, if fetch__needs_site_address(). */
	struct slot site_address;
	struct slot temporaries;
	/* Where FETCH_SAVED finds the first number, and its value_state; the others lie before. */
	const struct slot *saved_value, *saved_state; /* or NULL */
	bool may_sleep; /* it waits for the pages of numbers that it reads */
};

void compiler__init(struct compiler *compiler, struct code *code, const struct arch *arch,
		    bool in_kernel, enum reg registers);

bool fetch__needs_site_address(const struct fetch *fetch, bool in_kernel);

/*
 * Leaves a number in R0. For a string or an array that is its address, for FETCH_PIECES
 * the first piece, and a FETCH_COMM or FETCH_TEXT has none and goes to @fault.
 */
void compiler__number(const struct compiler *compiler, const struct fetch *fetch,
		      struct label fault);

/* The size of a FETCH_BYTES or FETCH_PIECES. */
size_t fetch__byte_count(const struct fetch *fetch);
/* Stores those bytes. The base of @to, here and below, is not one of R0 to R5. */
void compiler__bytes(const struct compiler *compiler, const struct fetch *fetch, struct slot to,
		     struct label fault);

/*
 * Stores up to @room bytes, the NUL included, of a FETCH_STRING, FETCH_COMM or FETCH_TEXT, and
 * leaves their number in R0. A string that fills the room may have been cut. A FETCH_COUNTED is
 * measured as if it had a NUL too, but that byte is left as it was.
 */
void compiler__string(const struct compiler *compiler, const struct fetch *fetch, struct slot to,
		      size_t room, struct label fault);
/*
 * For a FETCH_STRINGS, the first of these leaves in R0 the pointer whose number is in @index, or
 * goes to @end. The second then stores that string, as compiler__string() does.
 */
void compiler__next_pointer(const struct compiler *compiler, const struct fetch *fetch,
			    struct slot index, struct label end, struct label fault);
void compiler__next_string(const struct compiler *compiler, const struct fetch *fetch,
			   struct slot to, size_t room, struct label fault);
/* As compiler__string(), for the string in user memory whose address is in R0. */
void compiler__user_string(const struct compiler *compiler, struct slot to, size_t room,
			   struct label fault);

/* Brings in the pages that @fetch will read, if @may_sleep. It spoils @size bytes at @scratch. */
void compiler__page_in(const struct compiler *compiler, const struct fetch *fetch,
		       struct slot scratch, size_t size);

/* Replaces the kernel address in R0 with the @size bytes that lie @offset bytes after it. */
void compiler__follow(const struct compiler *compiler, int64_t offset, size_t size,
		      struct label fault);
