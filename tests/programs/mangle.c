/*
 * mangle FILE COUNT OUT START SIZE: writes OUT.0 and so on, copies of FILE in which a few of the SIZE
 * bytes at START are changed. The same arguments give the same files.
 */
#include <glib.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	static const char extremes[] = { 0, 1, 0x7f, (char)0x80, (char)0xff };
	char *original;
	size_t size;

	if (argc != 6 || !g_file_get_contents(argv[1], &original, &size, NULL))
		return 2;
	for (int seed = 0; seed < atoi(argv[2]); seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autofree char *copy = g_memdup2(original, size);
		g_autofree char *path = g_strdup_printf("%s.%d", argv[3], seed);

		for (int changes = 1 << seed % 5; changes; changes--)
			copy[atoi(argv[4]) + g_rand_int_range(random, 0, atoi(argv[5]))] =
				g_rand_boolean(random) ? extremes[g_rand_int_range(random, 0, 5)] :
							 (char)g_rand_int(random);
		if (!g_file_set_contents_full(path, copy, size, G_FILE_SET_CONTENTS_NONE, 0644, NULL))
			return 1;
	}
	return 0;
}
