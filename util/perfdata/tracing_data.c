#include "util/perfdata/tracing_data.h"

#include <unistd.h>

#include "util/base/array.h"
#include "util/perfdata/file_format.h"

static const char magic[] = "\x17\x08\x44tracing";

/* It describes ftrace's own buffer, which no sample comes from, but perf wants to parse it. */
static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

static void read_group(struct cursor *in, const char *group, GArray *formats)
{
	for (uint64_t count = cursor__number(in, 4); count && !in->overran; count--) {
		struct format_text format = { .group = group, .size = cursor__number(in, 8) };

		format.text = cursor__take(in, format.size);
		g_array_append_val(formats, format);
	}
}

static void skip_named_file(struct cursor *in)
{
	cursor__string(in);
	cursor__take(in, cursor__number(in, 8));
}

struct error *tracing_data__read(const GString *data, GArray *formats)
{
	struct cursor in = cursor__over(data->str, data->len);

	if (!g_str_has_prefix(cursor__string(&in), magic))
		return error__new(ERROR_DAMAGED, "the formats of its events are missing.");
	cursor__number(&in, 1); /* the byte order, which is the file's */
	if (cursor__number(&in, 1) == 4)
		return error__new(
			ERROR_UNSUPPORTED,
			"The recording is from a 32-bit machine, which probe does not support.");
	cursor__number(&in, 4); /* the page size */
	skip_named_file(&in);
	skip_named_file(&in);
	read_group(&in, "ftrace", formats);
	for (uint64_t count = cursor__number(&in, 4); count && !in.overran; count--)
		read_group(&in, cursor__string(&in), formats);
	return in.overran ? error__new(ERROR_DAMAGED, "the formats of its events are cut off.")
			  : NULL;
}

static void put_text(GString *out, const char *text, size_t size)
{
	bytes__put(out, size, 8);
	g_string_append_len(out, text, size);
}

void tracing_data__write(const GArray *formats, GString *out)
{
	g_string_append(out, magic);
	bytes__put_string(out, "0.6");
	bytes__put(out, false, 1); /* big-endian */
	bytes__put(out, sizeof(long), 1);
	bytes__put(out, getpagesize(), 4);
	bytes__put_string(out, "header_page");
	put_text(out, header_page, strlen(header_page));
	bytes__put_string(out, "header_event");
	put_text(out, "", 0);
	bytes__put(out, 0, 4); /* ftrace's own events */
	/* A group may come more than once, so each event gets its own. */
	bytes__put(out, formats->len, 4);
	array_for_each (const struct format_text, format, formats) {
		bytes__put_string(out, format->group);
		bytes__put(out, 1, 4);
		put_text(out, format->text, format->size);
	}
	bytes__put(out, 0, 4); /* kallsyms */
	bytes__put(out, 0, 4); /* printk formats */
	bytes__put(out, 0, 8); /* saved command names */
}
