/* A fetch in tracefs's syntax. */
#include <inttypes.h>
#include <string.h>

#include "util/plan/fetch.h"

static bool print_number(const struct fetch *fetch, const struct fetch_site *site, GString *out);

static void print_static(const struct fetch *base, int64_t offset, const struct fetch_site *site,
			 GString *out)
{
	const uint64_t distance = (uint64_t)base->number + (uint64_t)offset;

	/* Most kernels add the offset of an @+ twice, so that is only for where nothing else
	 * serves. */
	if (!site->in_kernel && !site->is_return_probe && (int64_t)distance == (int32_t)distance)
		g_string_append_printf(out, "%+" PRId64 "(%%%s)", (int64_t)distance,
				       site->arch->registers[site->arch->program_counter].name);
	else if (!site->in_kernel)
		g_string_append_printf(out, "@+0x%" PRIx64, site->place + distance);
	else if (base->address)
		g_string_append_printf(out, "@0x%" PRIx64, base->address + (uint64_t)offset);
	else
		g_string_append_printf(out, "@%s%+" PRId64, base->text, (int64_t)distance);
}

static bool print_memory(const struct fetch *fetch, const struct fetch_site *site, GString *out)
{
	const uint64_t distance = (uint64_t)fetch->number;

	if (fetch->left->op == FETCH_STATIC) {
		print_static(fetch->left, fetch->number, site, out);
		return true;
	}
	/* The kernel keeps the offset in an int. */
	if (fetch->number != (int32_t)fetch->number)
		return false;
	g_string_append_printf(out, "%c%s%" PRIu64 "(", fetch->number < 0 ? '-' : '+',
			       fetch->user ? "u" : "", fetch->number < 0 ? -distance : distance);
	if (!print_number(fetch->left, site, out))
		return false;
	g_string_append_c(out, ')');
	return true;
}

/* Prints @fetch where all of its 64 bits count, as they do in an address. */
static bool print_number(const struct fetch *fetch, const struct fetch_site *site, GString *out)
{
	switch (fetch->op) {
	case FETCH_CONSTANT:
		g_string_append_printf(out, "\\%" PRId64, fetch->number);
		return true;
	case FETCH_REGISTER:
		g_string_append_printf(out, "%%%s", site->arch->registers[fetch->number].name);
		return true;
	case FETCH_RESULT:
		g_string_append(out, "$retval");
		return true;
	case FETCH_STATIC:
		if (fetch->address)
			g_string_append_printf(out, "\\0x%" PRIx64, fetch->address);
		return fetch->address;
	case FETCH_GUARDED: /* Whoever decodes the value checks the condition. */
		return print_number(fetch->left, site, out);
	case FETCH_MEMORY:
		return fetch->size == 8 && print_memory(fetch, site, out);
	default:
		return false;
	}
}

static bool is_plain_text(const char *text)
{
	for (; *text; text++)
		if (!g_ascii_isgraph(*text) || strchr("\"#:=()", *text))
			return false;
	return true;
}

static bool print_root(const struct fetch *fetch, const struct fetch_site *site, GString *out)
{
	switch (fetch->op) {
	case FETCH_COMM:
		g_string_append(out, "$comm");
		return true;
	case FETCH_TEXT:
		g_string_append_printf(out, "\\\"%s\"", fetch->text);
		return is_plain_text(fetch->text);
	case FETCH_BITS:
		return fetch->left->op != FETCH_BITS && print_root(fetch->left, site, out);
	case FETCH_MEMORY:
	case FETCH_STRING:
	case FETCH_BYTES:
		return print_memory(fetch, site, out);
	default:
		return print_number(fetch, site, out);
	}
}

bool fetch__print(const struct fetch *fetch, const struct fetch_site *site, GString *out)
{
	const size_t start = out->len;

	if (print_root(fetch, site, out))
		return true;
	g_string_truncate(out, start);
	return false;
}
