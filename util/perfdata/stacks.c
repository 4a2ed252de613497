#include "util/perfdata/stacks.h"

#include "util/perfdata/json_fields.h"

enum {
	CHAIN_LIMIT = 1536, /* with PAYLOAD_LIMIT, it fills a record */
	STACK_LIMIT = 8192,
	NAME_LIMIT = 2048, /* a JSON escape may take six times as much */
};

size_t stack__put_chain(const struct hit *hit, uint64_t *words)
{
	const struct stack *stack = hit->stack;
	uint64_t context = 0;
	size_t count = 1;

	for (size_t i = 0; i < stack->count && count < CHAIN_LIMIT; i++) {
		const uint64_t own =
			stack->frames[i]->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (stack->frames[i]->is_inlined || !stack->addresses[i])
			continue;
		if (own != context)
			words[count++] = context = own;
		words[count++] = stack->addresses[i];
	}
	words[0] = count - 1;
	return count;
}

static void set_name(json_object *object, const char *key, const char *name)
{
	g_autofree char *cut = name ? g_strndup(name, NAME_LIMIT) : NULL;

	json__set_text(object, key, cut);
}

/* It takes the place of the frame with number @replaced - 1, unless that is 0. */
static struct error *put_frame(struct perf_writer *writer, const struct frame *frame,
			       uint32_t replaced)
{
	g_autoptr(json_object) object = json_object_new_object();
	const char *text;

	set_name(object, "function", frame->function);
	set_name(object, "object", frame->object);
	set_name(object, "file", frame->file);
	json__set_number(object, "line", frame->line);
	json__set_flag(object, "inlined", frame->is_inlined);
	json__set_flag(object, "kernel", frame->in_kernel);
	json__set_flag(object, "provisional", frame->is_provisional);
	json__set_number(object, "replaces", replaced);
	json__set_number(object, "address", frame->address);
	json__set_number(object, "offset", frame->offset);
	text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
	return perf_writer__put_own(writer, OWN_FRAME, text, strlen(text));
}

struct error *stack__write(const struct stack *stack, GHashTable *numbers,
			   struct perf_writer *writer)
{
	const size_t count = MIN(stack->count, STACK_LIMIT);
	uint32_t words[1 + STACK_LIMIT];

	words[0] = count;
	for (size_t i = 0; i < count; i++) {
		void *frame = (void *)stack->frames[i];
		uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, frame));

		if (!number) {
			TRY(put_frame(writer, frame, 0));
			number = g_hash_table_size(numbers) + 1;
			g_hash_table_insert(numbers, frame, GUINT_TO_POINTER(number));
		}
		words[1 + i] = number - 1;
	}
	return perf_writer__put_own(writer, OWN_STACK, words, (1 + count) * sizeof(*words));
}

struct error *stacks__write_jit_names(GHashTable *numbers, struct perf_writer *writer)
{
	GHashTableIter iterator;
	void *frame, *number;

	g_hash_table_iter_init(&iterator, numbers);
	while (g_hash_table_iter_next(&iterator, &frame, &number))
		if (!strcmp(((const struct frame *)frame)->object, JIT_OBJECT))
			TRY(put_frame(writer, frame, GPOINTER_TO_UINT(number)));
	return NULL;
}

static bool stack_reader__take_frame(struct stack_reader *stacks, struct cursor body)
{
	g_autofree char *text = g_strndup((const char *)body.at, cursor__left(&body));
	g_autoptr(json_object) object = json_tokener_parse(text);
	const struct frame frame = {
		.function = arena__strdup(stacks->arena, json__get_text(object, "function")),
		.object = arena__strdup(stacks->arena, json__get_text(object, "object")),
		.file = arena__strdup(stacks->arena, json__get_text(object, "file")),
		.line = json__get_number(object, "line"),
		.is_inlined = json__get_number(object, "inlined"),
		.in_kernel = json__get_number(object, "kernel"),
		.is_provisional = json__get_number(object, "provisional"),
		.address = json__get_number(object, "address"),
		.offset = json__get_number(object, "offset"),
	};
	const uint64_t replaced = json__get_number(object, "replaces");

	if (!frame.object || replaced > stacks->known->len)
		return false;
	if (replaced)
		*(struct frame *)stacks->known->pdata[replaced - 1] = frame;
	else
		g_ptr_array_add(stacks->known, arena__copy(stacks->arena, &frame, sizeof(frame)));
	return true;
}

static bool stack_reader__take_stack(struct stack_reader *stacks, struct cursor body)
{
	g_ptr_array_set_size(stacks->frames, 0);
	for (uint64_t count = cursor__number(&body, 4); count; count--) {
		const uint64_t number = cursor__number(&body, 4);

		if (body.overran || number >= stacks->known->len)
			return false;
		g_ptr_array_add(stacks->frames, stacks->known->pdata[number]);
	}
	stacks->stack =
		(struct stack){ .frames = (const struct frame *const *)stacks->frames->pdata,
				.count = stacks->frames->len };
	stacks->latest = &stacks->stack;
	return true;
}

struct error *stack_reader__take(struct stack_reader *stacks,
				 const struct perf_event_header *record)
{
	const bool is_good = record->misc == OWN_FRAME
				     ? stack_reader__take_frame(stacks, record__body(record))
				     : stack_reader__take_stack(stacks, record__body(record));

	return is_good ? NULL : error__new(ERROR_DAMAGED, "a stack makes no sense.");
}
