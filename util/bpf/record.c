#include "util/bpf/record.h"

#include <string.h>

enum {
	STRING_SIZE = VALUE_SIZE_LIMIT + 1, /* with its NUL */
	LEAST_STRING_SIZE = 8,
};

#define HEADER_SLOT(member) slot__at(REG_RECORD, offsetof(struct record_header, member))

static size_t round_up(size_t size)
{
	return (size + 7) / 8 * 8;
}

enum cell_kind {
	CELL_NONE,
	CELL_NUMBER,
	CELL_BYTES,
	CELL_STRING,
	CELL_STRINGS, /* has the room of two, as its last string may start near the end of the first
		       */
	CELL_LATE_STRING, /* a call's, which the return brings if the call could not read it */
};

static enum cell_kind kind_of(const struct event *event, const struct site *site, size_t index)
{
	if (!event__fetches_at(event, site, index))
		return site->role != SITE_CALL && event->arguments[index].type->kind == TYPE_STRING
			       ? CELL_LATE_STRING
			       : CELL_NONE;
	switch (site->fetches[index]->op) {
	case FETCH_UNAVAILABLE:
		return CELL_NONE;
	case FETCH_BYTES:
	case FETCH_PIECES:
		return CELL_BYTES;
	case FETCH_STRINGS:
		return CELL_STRINGS;
	case FETCH_STRING:
	case FETCH_COUNTED:
	case FETCH_COMM:
	case FETCH_TEXT:
		return CELL_STRING;
	default:
		return CELL_NUMBER;
	}
}

static size_t cell_size(const struct event *event, const struct site *site, size_t index)
{
	const enum cell_kind kind = kind_of(event, site, index);

	if (kind == CELL_BYTES)
		return round_up(fetch__byte_count(site->fetches[index]));
	return kind == CELL_NONE ? 0 : 8;
}

static size_t cells_start(const struct event *event)
{
	return sizeof(struct record_header) + round_up(event->argument_count);
}

struct layout {
	size_t strings_start;
	size_t string_room; /* of each: many strings share what there is */
	size_t capacity;
};

static struct layout layout_of(const struct event *event, const struct site *site)
{
	struct layout layout = { cells_start(event), 0, 0 };
	size_t strings = 0;

	for (size_t i = 0; i < event->argument_count; i++) {
		layout.strings_start += cell_size(event, site, i);
		strings += kind_of(event, site, i) >= CELL_STRING;
		strings += kind_of(event, site, i) == CELL_STRINGS;
	}
	if (strings)
		layout.string_room =
			CLAMP((RECORD_LIMIT - (ssize_t)layout.strings_start) / (ssize_t)strings,
			      LEAST_STRING_SIZE, STRING_SIZE + 1);
	layout.capacity = layout.strings_start + strings * layout.string_room;
	return layout;
}

size_t record__capacity(const struct offload *offload)
{
	return layout_of(offload->event, offload->site).capacity;
}

struct fetcher {
	const struct locals *locals;
	const struct offload *offload;
	struct layout layout;
	struct compiler compiler; /* that of @locals, which can also load a FETCH_SAVED */
	struct slot operand, operand_state; /* the first of those */
};

static void fetcher__init(struct fetcher *fetcher, const struct site_code *site)
{
	const struct offload *offload = site->offload;
	const struct slot saved = site->locals->saved;

	*fetcher = (struct fetcher){ site->locals,
				     offload,
				     layout_of(offload->event, offload->site),
				     site->locals->compiler,
				     SLOT_OF(saved, struct saved, values[SAVED_LIMIT - 1]),
				     SLOT_OF(saved, struct saved, states[SAVED_LIMIT - 1]) };
	fetcher->compiler.saved_value = &fetcher->operand;
	fetcher->compiler.saved_state = &fetcher->operand_state;
}

static struct slot saved_address(const struct fetcher *fetcher, int index)
{
	return slot__plus(SLOT_OF(fetcher->locals->saved, struct saved, values), 8 * index);
}

/* Points REG_DURATION, which is free by now, at the record's end. The verifier wants a bound. */
static struct slot find_end(const struct fetcher *fetcher, struct label fault)
{
	struct code *code = fetcher->locals->code;

	code__load(code, R1, HEADER_SLOT(size), 4);
	code__if(code, R1, BPF_JGT, fetcher->layout.capacity - fetcher->layout.string_room, fault);
	code__move(code, REG_DURATION, REG_RECORD);
	code__alu_reg(code, REG_DURATION, BPF_ADD, R1);
	return slot__at(REG_DURATION, 0);
}

/* Takes in the string at the end, whose size is in R0. */
static void extend(struct code *code, struct slot cell)
{
	code__store(code, cell, R0, 8);
	code__load(code, R1, HEADER_SLOT(size), 4);
	code__alu_reg(code, R1, BPF_ADD, R0);
	code__store(code, HEADER_SLOT(size), R1, 4);
}

/* The address of a string that a call could not read is left in its saved value. */
static void fill_string(const struct fetcher *fetcher, size_t index, struct slot cell,
			struct label fault)
{
	const struct fetch *fetch = fetcher->offload->site->fetches[index];
	const int saved = offload__find_saved(fetcher->offload, index);
	const struct compiler *compiler = &fetcher->compiler;
	const bool is_retried =
		saved >= 0 && !fetcher->offload->is_aggregated && fetch->op == FETCH_STRING;

	if (is_retried) {
		compiler__number(compiler, fetch, fault);
		code__store(compiler->code, saved_address(fetcher, saved), R0, 8);
	}
	compiler__string(compiler, fetch, find_end(fetcher, fault), fetcher->layout.string_room,
			 fault);
	extend(compiler->code, cell);
	if (is_retried)
		code__zero(compiler->code, saved_address(fetcher, saved), 8);
}

/* Takes in one more of an array's strings, whose size without its mark is in R0. */
static void extend_strings(struct code *code, struct slot cell)
{
	code__alu(code, R0, BPF_ADD, 1);
	code__load(code, R2, cell, 8);
	extend(code, cell);
	code__alu_reg(code, R2, BPF_ADD, R0);
	code__store(code, cell, R2, 8);
}

/* The pointer is in R0. */
static void fill_next_string(const struct fetcher *fetcher, const struct fetch *fetch,
			     struct slot cell, struct label fault)
{
	const size_t room = fetcher->layout.string_room - 1;
	struct code *code = fetcher->compiler.code;
	const struct label unread = code__label(code), done = code__label(code);
	const struct slot to = find_end(fetcher, fault);

	code__store_number(code, to, STRING_WHOLE, 1);
	compiler__next_string(&fetcher->compiler, fetch, slot__plus(to, 1), room, unread);
	code__if(code, R0, BPF_JLT, room, done);
	code__store_number(code, to, STRING_CUT, 1);
	code__goto(code, done);
	code__place(code, unread);
	code__store_number(code, to, STRING_FAULT, 1);
	code__store_number(code, slot__plus(to, 1), 0, 1);
	code__set(code, R0, 1);
	code__place(code, done);
	extend_strings(code, cell);
}

/* One more byte, which is no NUL, says that the array goes on. */
static void fill_strings(const struct fetcher *fetcher, const struct fetch *fetch, struct slot cell,
			 struct label fault)
{
	const struct slot index = fetcher->locals->buffer;
	struct code *code = fetcher->compiler.code;
	const struct label again = code__label(code), unread = code__label(code),
			   cut = code__label(code), done = code__label(code);

	code__zero(code, index, 8);
	code__zero(code, cell, 8);
	code__place(code, again);
	compiler__next_pointer(&fetcher->compiler, fetch, index, done, unread);
	code__load(code, R1, index, 8);
	code__if(code, R1, BPF_JGE, TYPE_ARRAY_LIMIT, cut);
	code__alu(code, R1, BPF_ADD, 1);
	code__store(code, index, R1, 8);
	code__load(code, R1, cell, 8);
	code__if(code, R1, BPF_JGE, fetcher->layout.string_room - 1, cut);
	fill_next_string(fetcher, fetch, cell, fault);
	code__goto(code, again);
	code__place(code, unread);
	code__load(code, R1, cell, 8);
	code__if(code, R1, BPF_JEQ, 0, fault);
	code__place(code, cut);
	code__load(code, R1, HEADER_SLOT(size), 4);
	code__if(code, R1, BPF_JGE, fetcher->layout.capacity, fault);
	code__alu_reg(code, R1, BPF_ADD, REG_RECORD);
	code__store_number(code, slot__at(R1, 0), STRING_CUT, 1);
	code__set(code, R0, 0);
	extend_strings(code, cell);
	code__place(code, done);
}

static void fill_late_string(const struct fetcher *fetcher, size_t index, struct slot cell,
			     struct label absent)
{
	const int saved = offload__find_saved(fetcher->offload, index);
	struct code *code = fetcher->locals->code;

	if (saved < 0 || fetcher->offload->is_aggregated) {
		code__goto(code, absent);
		return;
	}
	code__load(code, R0, saved_address(fetcher, saved), 8);
	code__if(code, R0, BPF_JEQ, 0, absent);
	compiler__user_string(&fetcher->locals->compiler, find_end(fetcher, absent),
			      fetcher->layout.string_room, absent);
	extend(code, cell);
}

static void fill_cell(const struct fetcher *fetcher, size_t index, struct slot cell)
{
	const struct offload *offload = fetcher->offload;
	const enum cell_kind kind = kind_of(offload->event, offload->site, index);
	const struct slot state = slot__at(REG_RECORD, sizeof(struct record_header) + index);
	const struct compiler *compiler = &fetcher->compiler;
	const struct label failed = code__label(compiler->code);

	code__store_number(
		compiler->code, state,
		kind == CELL_NONE || kind == CELL_LATE_STRING ? VALUE_UNAVAILABLE : VALUE_FAULT, 1);
	switch (kind) {
	case CELL_NONE:
		return;
	case CELL_NUMBER:
		compiler__number(compiler, offload->site->fetches[index], failed);
		code__store(compiler->code, cell, R0, 8);
		break;
	case CELL_BYTES:
		compiler__bytes(compiler, offload->site->fetches[index], cell, failed);
		break;
	case CELL_STRING:
		fill_string(fetcher, index, cell, failed);
		break;
	case CELL_STRINGS:
		fill_strings(fetcher, offload->site->fetches[index], cell, failed);
		break;
	case CELL_LATE_STRING:
		fill_late_string(fetcher, index, cell, failed);
		break;
	}
	code__store_number(compiler->code, state, VALUE_OK, 1);
	code__place(compiler->code, failed);
}

static void fill_pairing(const struct locals *locals, const struct site *site)
{
	struct code *code = locals->code;
	const struct label failed = code__label(code);

	code__zero(code, HEADER_SLOT(frame), 8);
	code__zero(code, HEADER_SLOT(thread), 8);
	code__zero(code, HEADER_SLOT(fingerprint), 8);
	if (site->fingerprint) {
		compiler__number(&locals->compiler, site->fingerprint, failed);
		code__store(code, HEADER_SLOT(fingerprint), R0, 8);
	}
	if (site->thread) {
		compiler__number(&locals->compiler, site->thread, failed);
		code__store(code, HEADER_SLOT(thread), R0, 8);
	}
	locals__locate(locals, site, failed);
	code__store(code, HEADER_SLOT(frame), R0, 8);
	code__place(code, failed);
}

static void fill_header(const struct fetcher *fetcher)
{
	const struct compiler *compiler = &fetcher->locals->compiler;
	struct code *code = compiler->code;

	cookie_field__load(COOKIE_PROBE, code, R0);
	code__store(code, HEADER_SLOT(probe), R0, 4);
	code__store_number(code, HEADER_SLOT(size), fetcher->layout.strings_start, 4);
	if (!compiler->in_kernel)
		code__copy(code, HEADER_SLOT(ip), compiler->site_address, 8);
	fill_pairing(fetcher->locals, fetcher->offload->site);
	/* In a PID namespace, the sample may lack the thread's ID. */
	if (!fetcher->offload->knows_ids && !fetcher->offload->site->thread) {
		code__call(code, BPF_FUNC_get_current_pid_tgid);
		code__store(code, HEADER_SLOT(thread), R0, 8);
	}
}

static void take_addresses(const struct site_code *site, const struct call_table *calls)
{
	const struct label done = code__label(site->locals->code);

	site_code__call_key(site, done);
	call_table__emit_take(calls, site->locals, done);
	code__place(site->locals->code, done);
}

/* With nothing to leave, it clears away what a call whose return was missed may have left. */
static void leave_addresses(const struct site_code *site, const struct fetcher *fetcher,
			    const struct call_table *calls)
{
	struct code *code = site->locals->code;
	const struct label none = code__label(code), done = code__label(code);

	site_code__call_key(site, done);
	code__set(code, R0, site->offload->operand_count);
	for (size_t i = 0; i < site->offload->saved_count; i++) {
		code__load(code, R1, saved_address(fetcher, i), 8);
		code__alu_reg(code, R0, BPF_OR, R1);
	}
	code__if(code, R0, BPF_JEQ, 0, none);
	call_table__emit_store(calls, site->locals);
	code__goto(code, done);
	code__place(code, none);
	call_table__emit_forget(calls, site->locals);
	code__place(code, done);
}

static void clear_saved(const struct fetcher *fetcher)
{
	code__zero(fetcher->compiler.code, fetcher->locals->saved, sizeof(struct saved));
	for (int i = 0; i < (int)fetcher->offload->operand_count; i++)
		code__store_number(fetcher->compiler.code, slot__plus(fetcher->operand_state, -i),
				   VALUE_FAULT, 1);
}

static void save_operands(const struct fetcher *fetcher)
{
	const struct fetch *const *operands = fetcher->offload->site->saved;
	struct code *code = fetcher->compiler.code;

	for (int i = 0; operands && i < SAVED_LIMIT && operands[i]; i++) {
		const struct label failed = code__label(code);

		compiler__number(&fetcher->compiler, operands[i], failed);
		code__store(code, slot__plus(fetcher->operand, -8 * i), R0, 8);
		code__store_number(code, slot__plus(fetcher->operand_state, -i), VALUE_OK, 1);
		code__place(code, failed);
	}
}

static void hash_operands(const struct fetcher *fetcher)
{
	struct code *code = fetcher->compiler.code;

	code__set(code, R0, 0);
	for (int i = 0; i < (int)fetcher->offload->operand_count; i++) {
		code__load(code, R1, slot__plus(fetcher->operand, -8 * i), 8);
		code__alu(code, R0, BPF_MUL, 1000003);
		code__alu_reg(code, R0, BPF_ADD, R1);
	}
	code__store(code, HEADER_SLOT(saved_hash), R0, 8);
}

static bool ends_call(const struct site *site)
{
	return site->role == SITE_RETURN || site->role == SITE_EXIT;
}

void record__emit_fill(const struct site_code *site, const struct call_table *calls)
{
	const struct offload *offload = site->offload;
	const struct event *event = offload->event;
	const bool saves =
		(offload->saved_count || offload->operand_count) && !offload->is_aggregated;
	size_t at = cells_start(event);
	struct fetcher fetcher;

	fetcher__init(&fetcher, site);
	fill_header(&fetcher);
	if (saves)
		clear_saved(&fetcher);
	if (saves && ends_call(offload->site))
		take_addresses(site, calls);
	save_operands(&fetcher);
	hash_operands(&fetcher);
	for (size_t i = 0; i < event->argument_count; i++) {
		fill_cell(&fetcher, i, slot__at(REG_RECORD, at));
		at += cell_size(event, offload->site, i);
	}
	if (saves && offload->site->role == SITE_CALL)
		leave_addresses(site, &fetcher, calls);
}

bool record__reads_memory(const struct offload *offload)
{
	for (size_t i = 0; i < offload->event->argument_count; i++)
		if (fetch__reads_memory(offload->site->fetches[i]))
			return true;
	for (size_t i = 0; offload->site->saved && i < SAVED_LIMIT; i++)
		if (fetch__reads_memory(offload->site->saved[i]))
			return true;
	return false;
}

void record__emit_page_in(const struct site_code *site, const struct call_table *calls)
{
	const struct locals *locals = site->locals;
	const struct site *place = site->offload->site;
	const struct label unknown = code__label(locals->code);
	struct fetcher fetcher;

	fetcher__init(&fetcher, site);
	if (site->offload->operand_count)
		clear_saved(&fetcher);
	if (site->offload->operand_count && ends_call(place)) {
		site_code__call_key(site, unknown);
		code__lookup(locals->code, calls->map, locals->call_key, unknown);
		code__copy(locals->code, locals->saved, slot__at(R0, 0), sizeof(struct saved));
	}
	code__place(locals->code, unknown);
	save_operands(&fetcher);
	for (size_t i = 0; i < site->offload->event->argument_count; i++)
		compiler__page_in(&fetcher.compiler, place->fetches[i], locals->buffer,
				  SHORT_STRING_SIZE);
}

static uint64_t word_at(const char *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, MIN(size, sizeof(word)));
	return word;
}

static void decode_cell(const struct type *type, const char *cell, size_t size, struct value *value)
{
	if (type__is_scalar(type)) {
		value->number = type__normalize(type, word_at(cell, size));
		return;
	}
	value->bytes = cell;
	value->size = type->kind == TYPE_STRING ? strnlen(cell, size) : MIN(size, type->size);
}

/* The room has one byte to spare, by which a string that was cut differs from one that fits. */
static void decode_string(const char *text, size_t size, size_t room, struct value *value)
{
	value->is_cut = size == room;
	value->bytes = text;
	value->size = size - 1 - value->is_cut;
}

static void decode_strings(const char *bytes, size_t size, struct value *value)
{
	value->is_cut = size && bytes[size - 1];
	value->bytes = bytes;
	value->size = size - value->is_cut;
	for (size_t at = 0; at < value->size; at += strnlen(bytes + at, value->size - at) + 1)
		value->is_cut |= bytes[at] == STRING_CUT;
}

bool record__decode(const struct probe *probe, const void *raw, size_t size, struct hit *hit,
		    struct value *values)
{
	const struct event *event = probe->event;
	const struct site *site = probe->site;
	const struct layout layout = layout_of(event, site);
	const char *bytes = raw, *cell = bytes + cells_start(event);
	size_t end = layout.strings_start;
	struct record_header header;

	if (size < end)
		return false;
	for (size_t i = 0; i < event->argument_count; cell += cell_size(event, site, i++)) {
		const enum cell_kind kind = kind_of(event, site, i);

		values[i] = (struct value){ .state = bytes[sizeof(header) + i] };
		if (values[i].state != VALUE_OK)
			continue;
		if (kind < CELL_STRING) {
			decode_cell(event->arguments[i].type, cell,
				    kind == CELL_BYTES ? fetch__byte_count(site->fetches[i]) : 8,
				    &values[i]);
			continue;
		}
		if (word_at(cell, 8) > size - end)
			return false;
		if (kind == CELL_STRINGS)
			decode_strings(bytes + end, word_at(cell, 8), &values[i]);
		else
			decode_string(bytes + end, word_at(cell, 8), layout.string_room,
				      &values[i]);
		end += word_at(cell, 8);
	}
	memcpy(&header, raw, sizeof(header));
	hit->event = event;
	hit->site = site;
	hit->role = site->role;
	hit->values = values;
	hit->ip = probe__in_kernel(probe) ? site->address : header.ip;
	hit->copy = site->copy;
	hit->frame = header.frame;
	hit->thread = site->thread ? header.thread : 0;
	if (!site->thread && !hit->origin.tid)
		hit__set_outside_task(hit, (uint32_t)header.thread);
	hit->fingerprint = header.fingerprint;
	hit->saved_hash = header.saved_hash;
	return true;
}
