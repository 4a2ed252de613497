#include "util/target/procfs/kallsyms.h"

#include <errno.h>
#include <string.h>

#define KALLSYMS "/proc/kallsyms"

/* "ffffffffc0a01010 t pcspkr_event\t[pcspkr]" */
static bool parse_line(char *text, struct kallsyms_line *line)
{
	char *end;

	line->address = seq_file__take_address(&text);
	if (text[0] != ' ' || !text[1] || text[2] != ' ')
		return false;
	line->type = text[1];
	line->name = text + 3;
	end = strchrnul(line->name, '\t');
	line->name_length = end - line->name;
	text = *end && end[1] == '[' ? end + 2 : NULL;
	line->module = text ? strsep(&text, "]") : NULL;
	*end = '\0';
	return true;
}

struct error *kallsyms__open(struct seq_file **ret)
{
	*ret = seq_file__open(KALLSYMS);
	if (!*ret)
		return error__hint(error__system(errno, "Failed to open " KALLSYMS),
				   "Without it, the kernel's symbols need a vmlinux: use -k.");
	return NULL;
}

void kallsyms__visit(struct seq_file *file, bool (*visit)(const struct kallsyms_line *, void *),
		     void *context)
{
	struct kallsyms_line line;

	for (char *text; (text = seq_file__line(file));)
		if (parse_line(text, &line) && !visit(&line, context))
			break;
}

struct error *kallsyms__read(bool (*visit)(const struct kallsyms_line *, void *), void *context)
{
	autofree(seq_file) file = NULL;

	TRY(kallsyms__open(&file));
	kallsyms__visit(file, visit, context);
	return NULL;
}
