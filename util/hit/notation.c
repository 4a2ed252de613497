#include "util/hit/notation.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

enum {
	MAC_SIZE = 6,
	UUID_SIZE = 16,
};

static const char *find_name(const struct type *type, uint64_t number)
{
	for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++)
		if (type__normalize(type, type->enumerators[i].value) == number)
			return type->enumerators[i].name;
	return NULL;
}

/* As the kernel does: each name in turn takes its bits, if all of them are left. */
static void spell_flags(const struct type *type, uint64_t number, GString *out)
{
	const uint64_t all = type__normalize(&(struct type){ .size = type->size }, UINT64_MAX);
	const char *separator = "", *none = number ? NULL : find_name(type, 0);
	uint64_t left = number & all;

	for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++) {
		const uint64_t bits = type->enumerators[i].value & all;

		if (!bits || (left & bits) != bits)
			continue;
		g_string_append(g_string_append(out, separator), type->enumerators[i].name);
		separator = type->separator ?: "|";
		left &= ~bits;
	}
	if (none)
		g_string_append(out, none);
	else if (left || !number)
		g_string_append_printf(out, "%s0x%" PRIx64, separator, left);
}

static bool spell_ip(const void *bytes, size_t size, GString *out)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (size != sizeof(struct in_addr) && size != sizeof(address))
		return false;
	memcpy(&address, bytes, size);
	g_string_append(out, inet_ntop(size == sizeof(address) ? AF_INET6 : AF_INET, &address, text,
				       sizeof(text)));
	return true;
}

static bool spell_sockaddr(const void *bytes, size_t size, GString *out)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { .v6 = { 0 } };

	memcpy(&address, bytes, MIN(size, sizeof(address)));
	if (address.v4.sin_family == AF_INET && size >= offsetof(struct sockaddr_in, sin_zero)) {
		spell_ip(&address.v4.sin_addr, sizeof(address.v4.sin_addr), out);
	} else if (address.v6.sin6_family == AF_INET6 && size >= sizeof(address.v6)) {
		spell_ip(&address.v6.sin6_addr, sizeof(address.v6.sin6_addr),
			 g_string_append_c(out, '['));
		g_string_append_c(out, ']');
	} else {
		return false;
	}
	g_string_append_printf(out, ":%u", ntohs(address.v4.sin_port));
	return true;
}

/* Each x in @pattern stands for the next byte. */
static void spell_bytes(const char *pattern, const uint8_t *bytes, GString *out)
{
	for (; *pattern; pattern++)
		if (*pattern == 'x')
			g_string_append_printf(out, "%02x", *bytes++);
		else
			g_string_append_c(out, *pattern);
}

bool value__spell(const struct value *value, const struct type *type, GString *out)
{
	const void *bytes = type__is_scalar(type) ? &value->number : value->bytes;
	const size_t size = type__is_scalar(type) ? type->size : value->size;
	const char *name;

	switch (size ? type->notation : NOTATION_NONE) {
	case NOTATION_FLAGS:
		spell_flags(type, value->number, out);
		return true;
	case NOTATION_DEVICE:
		g_string_append_printf(out, "%" PRIu64 "%s%" PRIu64,
				       value->number >> DEVICE_MINOR_BITS, type->separator ?: ":",
				       value->number & ((1 << DEVICE_MINOR_BITS) - 1));
		return true;
	case NOTATION_IP:
		return spell_ip(bytes, size, out);
	case NOTATION_SOCKADDR:
		return spell_sockaddr(bytes, size, out);
	case NOTATION_MAC:
		if (size >= MAC_SIZE)
			spell_bytes("x:x:x:x:x:x", bytes, out);
		return size >= MAC_SIZE;
	case NOTATION_UUID:
		if (size == UUID_SIZE)
			spell_bytes("xxxx-xx-xx-xx-xxxxxx", bytes, out);
		return size == UUID_SIZE;
	default:
		name = find_name(type, value->number);
		g_string_append(out, name ?: "");
		return name;
	}
}
