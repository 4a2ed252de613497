#include "util/bpf/frame.h"

static const struct fetch *fetch_of(const struct site_code *site, uint32_t index)
{
	return site->treatment->site->fetches[index];
}

/* The place of an argument in struct saved, if the site has it from its call; else -1. */
static int saved_index(const struct site_code *site, uint32_t index)
{
	const struct treatment *treatment = site->treatment;

	if (event__fetches_at(treatment->event, treatment->site, index))
		return -1;
	return treatment__find_saved(treatment, index);
}

static struct slot saved_state(const struct frame *frame, int index)
{
	return slot__plus(SLOT_OF(frame->saved, struct saved, states), index);
}

static struct slot saved_value(const struct frame *frame, int index)
{
	return slot__plus(SLOT_OF(frame->saved, struct saved, values), 8 * index);
}

/* A tracefs fetch at a user site waits for a page that a program cannot wait for. */
static struct label fault_label(const struct site_code *site, uint32_t index, struct label absent)
{
	const bool may_page_in =
		!site->frame->compiler.in_kernel && fetch__reads_memory(fetch_of(site, index));

	return may_page_in ? site->unsure : absent;
}

void site_code__number(const struct site_code *site, uint32_t index, struct label absent)
{
	const struct type *type = site->treatment->event->arguments[index].type;
	const int saved = saved_index(site, index);
	struct code *code = site->frame->code;

	if (saved >= 0) {
		code__load(code, R0, saved_state(site->frame, saved), 1);
		code__if(code, R0, BPF_JNE, VALUE_OK, absent);
		code__load(code, R0, saved_value(site->frame, saved), 8);
		return;
	}
	compiler__number(&site->frame->compiler, fetch_of(site, index),
			 fault_label(site, index, absent));
	if (type->size && type->size < 8)
		code__extract(code, R0, 0, 8 * type->size, type->is_signed);
}

void site_code__store_number(const struct site_code *site, uint32_t index, struct slot value,
			     struct slot state)
{
	struct code *code = site->frame->code;
	const struct label absent = code__label(code);
	const int saved = saved_index(site, index);

	if (saved >= 0) {
		code__copy(code, value, saved_value(site->frame, saved), 8);
		code__load(code, R0, saved_state(site->frame, saved), 1);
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
	compiler__string(&site->frame->compiler, fetch_of(site, index), to, room,
			 fault_label(site, index, absent));
}

void frame__locate(const struct frame *frame, const struct site *site, struct label fault)
{
	if (site->frame && !frame->lacks_stack_pointer)
		compiler__number(&frame->compiler, site->frame, fault);
	else
		code__set(frame->code, R0, 0);
}

void frame__comm(const struct frame *frame, struct slot to)
{
	code__address(frame->code, R1, to);
	code__set(frame->code, R2, COMM_SIZE);
	code__call(frame->code, BPF_FUNC_get_current_comm);
}
