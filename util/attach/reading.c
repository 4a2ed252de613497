#include "util/attach/reading.h"

#include <string.h>

#include "util/base/array.h"

#define FAR_OFF "-2000000000(%s)"

enum {
	/* The kernel gives up on a program's string of over a page, so its head is fetched too. */
	STRING_HEAD_SIZE = 128,
	CHUNK_SIZE = SLOT_ARRAY_LIMIT * 8,
	/* Memory this near the stack pointer, or below the frame pointer, needs no witness. */
	FRAME_REACH = 16 << 10,
	/* Reads this near each other share a scout, since the kernel warns of too much text. */
	SCOUT_REACH = 64,
};

struct splitter {
	struct arena *arena;
	const struct reading_options *options;
	struct fetch_site site;
	struct layout layout;
	GArray *fillings;
	const struct read_step *scout; /* the latest */
};

static struct read_step *splitter__step(const struct splitter *splitter, struct read_step step)
{
	return arena__copy(splitter->arena, &step, sizeof(step));
}

static bool splitter__fill(struct splitter *splitter, enum slot_kind kind, const char *text,
			   struct slot_ref *ret)
{
	struct filling filling;

	if (!text || !slot_kind__takes(kind, text))
		return false;
	array_for_each (const struct filling, known, splitter->fillings) {
		if (known->slot.kind == kind && !strcmp(known->text, text)) {
			*ret = known->slot;
			return true;
		}
	}
	filling = (struct filling){ layout__add(&splitter->layout, kind, text), text };
	g_array_append_val(splitter->fillings, filling);
	*ret = filling.slot;
	return true;
}

/* Returns NULL if tracefs cannot say it. */
static const char *splitter__print(const struct splitter *splitter, const struct fetch *fetch)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!fetch__print(fetch, &splitter->site, text))
		return NULL;
	return arena__strdup(splitter->arena, text->str);
}

/*
 * The text for the memory @distance bytes into what @read reads. The kernel takes no array or
 * symbol that is marked as user memory, but tells that by the address anyway.
 */
static const char *splitter__print_at(const struct splitter *splitter, const struct fetch *read,
				      int64_t distance)
{
	struct fetch moved = *read;

	moved.number = (int64_t)((uint64_t)moved.number + (uint64_t)distance);
	moved.user = false;
	return splitter__print(splitter, &moved);
}

static bool splitter__can_fault(const struct splitter *splitter, const struct fetch *read)
{
	const struct arch *arch = splitter->site.arch;
	const struct fetch *base = read->left;

	if (base->op != FETCH_REGISTER || read->number < -FRAME_REACH || read->number > FRAME_REACH)
		return base->op != FETCH_STATIC;
	return base->number != arch->stack_pointer &&
	       (base->number != arch->frame_pointer || read->number >= 0);
}

static const struct read_step *splitter__split(struct splitter *splitter,
					       const struct fetch *fetch);

static enum witness splitter__choose_witness(const struct splitter *splitter,
					     const struct fetch *read)
{
	if (!splitter__can_fault(splitter, read))
		return WITNESS_NONE;
	if (splitter->site.in_kernel)
		return splitter->options->has_symstr ? WITNESS_SYMBOL : WITNESS_POINTER;
	return read->size == 1 || splitter->options->short_strings ? WITNESS_POINTER : WITNESS_TAIL;
}

static bool splitter__add_witness(struct splitter *splitter, struct read_step *step,
				  int64_t distance)
{
	const char *text = splitter__print_at(splitter, step->fetch, distance);

	if (text && step->witness == WITNESS_POINTER)
		text = arena__printf(splitter->arena, FAR_OFF, text);
	return splitter__fill(splitter,
			      step->witness == WITNESS_SYMBOL ? SLOT_SYMBOL_WITNESS : SLOT_WITNESS,
			      text, &step->witnesses[step->witness_count++]);
}

static bool is_near(const struct fetch *a, const struct fetch *b)
{
	return (uint64_t)a->number - (uint64_t)b->number + SCOUT_REACH < 2 * SCOUT_REACH &&
	       fetch__equal(a->left, b->left);
}

/* Makes the first byte of @read the latest scout. @string is the slot of the text there. */
static void splitter__post_scout(struct splitter *splitter, const struct fetch *read,
				 struct slot_ref string)
{
	struct read_step scout = { READ_NUMBER, read, .witness = WITNESS_TAIL, .witness_count = 1,
				   .witnesses = { string } };

	if (splitter__fill(splitter, SLOT_NUMBER, splitter__print(splitter, read), &scout.slot))
		splitter->scout = splitter__step(splitter, scout);
}

/* A new scout's text may be long and starve the values, so its slot is after theirs. */
static const struct read_step *splitter__scout(struct splitter *splitter, const struct fetch *read)
{
	struct slot_ref string;

	if (splitter->scout && is_near(splitter->scout->fetch, read))
		return splitter->scout;
	splitter->scout = NULL;
	if (!splitter->options->short_strings &&
	    splitter__fill(splitter, SLOT_SCOUT, splitter__print_at(splitter, read, 0), &string))
		splitter__post_scout(splitter, read, string);
	return splitter->scout;
}

/* A value of other than 8 bytes needs a witness of 8 at its start and one at its end. */
static bool splitter__add_witnesses(struct splitter *splitter, struct read_step *step)
{
	const int64_t size = step->fetch->size;

	step->witness = splitter__choose_witness(splitter, step->fetch);
	if (!step->witness)
		return true;
	step->base = splitter__split(splitter, step->fetch->left);
	if (step->witness == WITNESS_TAIL)
		return splitter__add_witness(splitter, step, size - 1);
	if (step->witness == WITNESS_SYMBOL || !splitter->site.in_kernel)
		step->scout = splitter__scout(splitter, step->fetch);
	return splitter__add_witness(splitter, step, 0) &&
	       (size == 8 || splitter__add_witness(splitter, step, size - 8));
}

static const struct read_step *splitter__leaf(struct splitter *splitter, const struct fetch *fetch)
{
	const bool is_memory = fetch->op == FETCH_MEMORY;
	struct read_step step = { READ_NUMBER, .fetch = fetch };

	if (!splitter__fill(splitter, SLOT_NUMBER + __builtin_ctz(is_memory ? fetch->size : 8),
			    splitter__print(splitter, fetch), &step.slot) ||
	    (is_memory && !splitter__add_witnesses(splitter, &step)))
		return NULL;
	return splitter__step(splitter, step);
}

static struct read_step *splitter__chunks(struct splitter *splitter, const struct fetch *read,
					  size_t from, size_t to)
{
	const size_t size = to - from < 8 ? to - from : MIN((to - from) / 8 * 8, CHUNK_SIZE);
	const enum slot_kind kind = size < 8 ? SLOT_BYTES + size - 1 : SLOT_WORDS + size / 8 - 1;
	struct read_step step = { READ_BYTES, .fetch = read };

	if (!size || !layout__fits(&splitter->layout) ||
	    !splitter__fill(splitter, kind, splitter__print_at(splitter, read, from), &step.slot))
		return NULL;
	if (from + size < to) {
		step.right = splitter__chunks(splitter, read, from + size, to);
		if (!step.right)
			return NULL;
	}
	return splitter__step(splitter, step);
}

static const struct read_step *splitter__bytes(struct splitter *splitter, const struct fetch *fetch)
{
	struct read_step *step = splitter__chunks(splitter, fetch, 0, fetch->size);

	return step && splitter__add_witnesses(splitter, step) ? step : NULL;
}

static const struct read_step *splitter__kernel_string(struct splitter *splitter,
						       const struct fetch *fetch)
{
	struct read_step step = { READ_STRING, .fetch = fetch, .is_whole = true };
	struct fetch first = *fetch;

	first.op = FETCH_MEMORY;
	first.size = 1;
	if (!splitter__fill(splitter, fetch->user ? SLOT_USER_STRING : SLOT_STRING,
			    splitter__print(splitter, fetch), &step.slot))
		return NULL;
	splitter__post_scout(splitter, fetch, step.slot);
	step.right = splitter__leaf(splitter, fetch__new(splitter->arena, first));
	return splitter__step(splitter, step);
}

static const struct read_step *splitter__user_string(struct splitter *splitter,
						     const struct fetch *fetch)
{
	struct fetch *first = arena__copy(splitter->arena, fetch, sizeof(*fetch));
	struct read_step step = { READ_STRING, fetch,
				  .is_whole = !splitter->options->short_strings };
	struct read_step *head;

	first->size = 1;
	step.left = head =
		splitter__chunks(splitter, first, 0, step.is_whole ? STRING_HEAD_SIZE : CHUNK_SIZE);
	if (!head || !(step.is_whole ? splitter__fill(splitter, SLOT_STRING,
						      splitter__print(splitter, fetch), &step.slot)
				     : splitter__add_witnesses(splitter, head)))
		return NULL;
	if (step.is_whole && fetch->left->op == FETCH_MEMORY)
		step.right = splitter__leaf(splitter, fetch->left);
	return splitter__step(splitter, step);
}

static const struct read_step *splitter__comm(struct splitter *splitter, const struct fetch *fetch)
{
	struct read_step step = { READ_STRING, .fetch = fetch, .is_whole = true };

	return splitter__fill(splitter, SLOT_STRING, splitter__print(splitter, fetch), &step.slot)
		       ? splitter__step(splitter, step)
		       : NULL;
}

static const struct read_step *splitter__branch(struct splitter *splitter, enum step_op op,
						const struct fetch *fetch)
{
	struct read_step step = { op, fetch, .left = splitter__split(splitter, fetch->left) };

	if (fetch->right)
		step.right = splitter__split(splitter, fetch->right);
	return step.left && (step.right || !fetch->right) ? splitter__step(splitter, step) : NULL;
}

static const struct read_step *splitter__known(const struct splitter *splitter, enum step_op op,
					       const struct fetch *fetch, uint64_t number)
{
	return splitter__step(splitter, (struct read_step){ op, fetch, .number = number });
}

/* Returns NULL for what cannot be had, such as memory at a computed address. */
static const struct read_step *splitter__split(struct splitter *splitter, const struct fetch *fetch)
{
	switch (fetch->op) {
	case FETCH_UNAVAILABLE:
		return NULL;
	case FETCH_TEXT:
		return splitter__known(splitter, READ_TEXT, fetch, 0);
	case FETCH_CONSTANT:
		return splitter__known(splitter, READ_CONSTANT, fetch, fetch->number);
	case FETCH_STATIC:
		if (!splitter->site.in_kernel)
			return splitter__known(splitter, READ_FROM_SITE, fetch, fetch->number);
		return fetch->address
			       ? splitter__known(splitter, READ_CONSTANT, fetch, fetch->address)
			       : NULL;
	case FETCH_REGISTER:
	case FETCH_RESULT:
	case FETCH_MEMORY:
		return splitter__leaf(splitter, fetch);
	case FETCH_STRING:
		return splitter->site.in_kernel ? splitter__kernel_string(splitter, fetch)
						: splitter__user_string(splitter, fetch);
	case FETCH_COMM:
		return splitter__comm(splitter, fetch);
	case FETCH_BYTES:
		return splitter__bytes(splitter, fetch);
	case FETCH_PIECES:
		return splitter__branch(splitter, READ_PIECES, fetch);
	default:
		return splitter__branch(splitter, READ_APPLY, fetch);
	}
}

static size_t read_step__byte_count(const struct read_step *step)
{
	if (!step || (step->op != READ_BYTES && step->op != READ_PIECES))
		return 0;
	return step->fetch->size +
	       (step->op == READ_PIECES ? read_step__byte_count(step->right) : 0);
}

/* A value that cannot be had whole takes no slots. */
static const struct read_step *reading__add(struct reading *reading, struct splitter *splitter,
					    const struct fetch *fetch)
{
	const struct layout layout = splitter->layout;
	const size_t filling_count = splitter->fillings->len;
	const struct read_step *step = fetch ? splitter__split(splitter, fetch) : NULL;

	if (splitter->fillings->len > filling_count && !layout__fits(&splitter->layout)) {
		reading->crowded_out++;
		step = NULL;
	}
	if (!step) {
		splitter->layout = layout;
		splitter->scout = NULL;
		g_array_set_size(splitter->fillings, filling_count);
	}
	reading->byte_count += MAX(read_step__byte_count(step), sizeof(uint64_t));
	return step;
}

const struct reading *reading__new(struct arena *arena, const struct probe *probe,
				   const struct reading_options *options)
{
	const struct site *site = probe->site;
	const bool in_kernel = probe__in_kernel(probe);
	g_autoptr(GArray) fillings = array__new(struct filling);
	struct splitter splitter = { arena,
				     options,
				     { probe->event->target->arch, in_kernel, site->place },
				     { .in_kernel = in_kernel },
				     .fillings = fillings };
	struct reading *reading = arena__make(arena, struct reading, 1);

	reading->probe = *probe;
	reading->arguments =
		arena__make(arena, const struct read_step *, probe->event->argument_count);
	if (!options->is_silent) {
		reading->frame = reading__add(reading, &splitter, site->frame);
		reading->thread = reading__add(reading, &splitter, site->thread);
		reading->fingerprint = reading__add(reading, &splitter, site->fingerprint);
		for (size_t i = 0; i < probe->event->argument_count; i++)
			if (event__fetches_at(probe->event, site, i))
				reading->arguments[i] =
					reading__add(reading, &splitter, site->fetches[i]);
	}
	reading->layout = splitter.layout;
	reading->filling_count = fillings->len;
	if (fillings->len)
		reading->fillings =
			arena__copy(arena, fillings->data, fillings->len * sizeof(struct filling));
	return reading;
}
