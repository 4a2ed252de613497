#include "util/bpf/locals.h"

static const struct fetch *fetch_of(const struct site_code *site, uint32_t index)
{
	return site->offload->site->fetches[index];
}

/* The place of an argument in struct saved, if the site has it from its call; else -1. */
static int saved_index(const struct site_code *site, uint32_t index)
{
	const struct offload *offload = site->offload;

	if (event__fetches_at(offload->event, offload->site, index))
		return -1;
	return offload__find_saved(offload, index);
}

static struct slot saved_state(const struct locals *locals, int index)
{
	return slot__plus(SLOT_OF(locals->saved, struct saved, states), index);
}

static struct slot saved_value(const struct locals *locals, int index)
{
	return slot__plus(SLOT_OF(locals->saved, struct saved, values), 8 * index);
}

/* A tracefs fetch at a user site waits for a page that a program cannot wait for. */
static struct label fault_label(const struct site_code *site, uint32_t index, struct label absent)
{
	const bool may_page_in =
		!site->locals->compiler.in_kernel && fetch__reads_memory(fetch_of(site, index));

	return may_page_in ? site->unsure : absent;
}

void site_code__number(const struct site_code *site, uint32_t index, struct label absent)
{
	const struct type *type = site->offload->event->arguments[index].type;
	const int saved = saved_index(site, index);
	struct code *code = site->locals->code;

	if (saved >= 0) {
		code__load(code, R0, saved_state(site->locals, saved), 1);
		code__if(code, R0, BPF_JNE, VALUE_OK, absent);
		code__load(code, R0, saved_value(site->locals, saved), 8);
		return;
	}
	compiler__number(&site->locals->compiler, fetch_of(site, index),
			 fault_label(site, index, absent));
	if (type->size && type->size < 8)
		code__extract(code, R0, 0, 8 * type->size, type->is_signed);
}

void site_code__store_number(const struct site_code *site, uint32_t index, struct slot value,
			     struct slot state)
{
	struct code *code = site->locals->code;
	const struct label absent = code__label(code);
	const int saved = saved_index(site, index);

	if (saved >= 0) {
		code__copy(code, value, saved_value(site->locals, saved), 8);
		code__load(code, R0, saved_state(site->locals, saved), 1);
		code__store(code, state, R0, 1);
		return;
	}
	code__store_number(code, state,
			   fetch_of(site, index)->op == FETCH_UNAVAILABLE ? VALUE_UNAVAILABLE
									  : VALUE_FAULT,
			   1);
	site_code__number(site, index, absent);
	code__store(code, value, R0, 8);
	code__store_number(code, state, VALUE_OK, 1);
	code__place(code, absent);
}

void site_code__string(const struct site_code *site, uint32_t index, struct slot to, size_t room,
		       struct label absent)
{
	const struct fetch *fetch = fetch_of(site, index);
	struct code *code = site->locals->code;

	if (fetch->op == FETCH_COUNTED)
		code__zero(code, to, room);
	compiler__string(&site->locals->compiler, fetch, to, room,
			 fault_label(site, index, absent));
	if (fetch->op != FETCH_COUNTED)
		return;
	/* Keys and comparisons end at a NUL, so a text that holds one is left to the sinks. */
	code__store(code, site->locals->compiler.temporaries, R0, 8);
	code__address(code, R1, to);
	code__set(code, R2, room);
	code__address(code, R3, to);
	code__call(code, BPF_FUNC_probe_read_kernel_str);
	code__load(code, R1, site->locals->compiler.temporaries, 8);
	code__if_reg(code, R0, BPF_JNE, R1, site->unsure);
}

void locals__locate(const struct locals *locals, const struct site *site, struct label fault)
{
	if (site->frame && !locals->lacks_stack_pointer)
		compiler__number(&locals->compiler, site->frame, fault);
	else
		code__set(locals->code, R0, 0);
}

void locals__comm(const struct locals *locals, struct slot to)
{
	code__address(locals->code, R1, to);
	code__set(locals->code, R2, COMM_SIZE);
	code__call(locals->code, BPF_FUNC_get_current_comm);
}
