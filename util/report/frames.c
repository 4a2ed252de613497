#include "util/report/frames.h"

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void print_object(const struct frame *frame, GString *out)
{
	const bool has_brackets = *frame->object == '[';

	format__text(out, has_brackets ? "" : "[");
	format__name(out, base_name(frame->object));
	format__text(out, has_brackets ? "" : "]");
}

static void frame__print(const struct frame *frame, const struct output *output, GString *out)
{
	if (frame->function)
		format__name(out, frame->function);
	else if (frame->address)
		format__hex(out, frame->address);
	output__colour(output, out, COLOUR_QUIET);
	if (frame->file) {
		format__text(out, " at ");
		format__name(out, base_name(frame->file));
		g_string_append_c(out, ':');
		format__unsigned(out, frame->line);
	} else if (frame->function && frame->offset && !frame->is_inlined) {
		g_string_append_c(out, '+');
		format__hex(out, frame->offset);
	}
	format__text(out, frame->function || frame->address ? " " : "");
	if (frame->is_inlined)
		format__text(out, "(inlined)");
	else
		print_object(frame, out);
	output__colour(output, out, COLOUR_PLAIN);
	g_string_append_c(out, '\n');
}

void stack__print(const struct stack *stack, unsigned int indent, const struct output *output,
		  GString *out)
{
	for (size_t i = 0; i < stack->count; i++) {
		format__spaces(out, indent);
		frame__print(stack->frames[i], output, out);
	}
}

static void frame__print_json(const struct frame *frame, GString *out)
{
	format__text(out, "{\"function\":");
	if (frame->function)
		format__json(out, frame->function);
	else
		format__text(out, "null");
	format__text(out, ",\"object\":");
	format__json(out, frame->object);
	format__text(out, ",\"address\":\"");
	format__hex(out, frame->address);
	g_string_append_c(out, '"');
	if (frame->file) {
		format__text(out, ",\"file\":");
		format__json(out, frame->file);
		format__json_number(out, "line", frame->line);
	}
	format__text(out, frame->is_inlined ? ",\"inlined\":true}" : "}");
}

void stack__print_json(const struct stack *stack, GString *out)
{
	format__text(out, "\"stack\":[");
	for (size_t i = 0; i < stack->count; i++) {
		format__text(out, i ? "," : "");
		frame__print_json(stack->frames[i], out);
	}
	g_string_append_c(out, ']');
}

void folded__end_frame(GString *out, size_t start)
{
	g_strdelimit(out->str + start, ";", ':');
	g_string_append_c(out, ';');
}

void stack__print_folded(const struct stack *stack, GString *out)
{
	for (size_t i = stack->count; i--;) {
		const size_t start = out->len;

		if (stack->frames[i]->function)
			format__name(out, stack->frames[i]->function);
		else
			print_object(stack->frames[i], out);
		folded__end_frame(out, start);
	}
}
