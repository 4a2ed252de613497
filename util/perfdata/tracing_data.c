#include "util/perfdata/tracing_data.h"

#include <unistd.h>

#include "util/base/array.h"
#include "util/perfdata/bytes.h"

static const char magic[] = "\x17\x08\x44tracing";

/* It describes ftrace's own buffer, which no sample comes from, but perf wants to parse it. */
static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

static void read_group(struct bytes *bytes, const char *group, GArray *formats)
{
	for (uint64_t count = bytes__number(bytes, 4); count && !bytes->overran; count--) {
		struct format_text format = { .group = group, .size = bytes__number(bytes, 8) };

		format.text = bytes__take(bytes, format.size);
		g_array_append_val(formats, format);
	}
}

static void skip_named_file(struct bytes *bytes)
{
	bytes__string(bytes);
	bytes__take(bytes, bytes__number(bytes, 8));
}

struct error *tracing_data__read(const GString *data, GArray *formats)
{
	struct bytes bytes = { data->str, data->len, false };

	if (!g_str_has_prefix(bytes__string(&bytes), magic))
		return error__new(ERROR_DAMAGED, "the formats of its events are missing.");
	bytes__number(&bytes, 1); /* the byte order, which is the file's */
	if (bytes__number(&bytes, 1) == 4)
		return error__new(
			ERROR_UNSUPPORTED,
			"The recording is from a 32-bit machine, which probe does not support.");
	bytes__number(&bytes, 4); /* the page size */
	skip_named_file(&bytes);
	skip_named_file(&bytes);
	read_group(&bytes, "ftrace", formats);
	for (uint64_t count = bytes__number(&bytes, 4); count && !bytes.overran; count--)
		read_group(&bytes, bytes__string(&bytes), formats);
	return bytes.overran ? error__new(ERROR_DAMAGED, "the formats of its events are cut off.")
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
