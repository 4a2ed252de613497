/*
 * The kernel's floor: the bare system calls that put an empty BPF program on some sites and take it
 * off again, around a command if one is given.
 *
 *   floor kernel|user BINARY SITES [COMMAND...]     SITES has a name or a file offset on each line
 */
#include <bpf/bpf.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	UPROBE_MULTI = 48
};

static int link_user(int program, const char *path, char **lines)
{
	const guint count = g_strv_length(lines);
	g_autofree uint64_t *offsets = g_new(uint64_t, count);
	struct {
		uint32_t program, target, type, flags;
		uint64_t path, offsets, counters, cookies;
		uint32_t count, user_flags, pid, padding;
	} request = { (uint32_t)program, .type = UPROBE_MULTI, .path = (uintptr_t)path,
		      .offsets = (uintptr_t)offsets, .count = count };

	for (guint i = 0; i < count; i++)
		offsets[i] = g_ascii_strtoull(lines[i], NULL, 0);
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

static int link_kernel(int program, char **lines)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .kprobe_multi.syms = (const char **)lines,
		    .kprobe_multi.cnt = g_strv_length(lines));

	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);
}

static int attach(bool in_kernel, const char *path, char **lines)
{
	static const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						   { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = in_kernel ? BPF_TRACE_KPROBE_MULTI
						      : (enum bpf_attach_type)UPROBE_MULTI);
	const int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", nothing,
					  G_N_ELEMENTS(nothing), &options);

	return in_kernel ? link_kernel(program, lines) : link_user(program, path, lines);
}

int main(int argc, char **argv)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	int link;

	if (argc < 4 || !g_file_get_contents(argv[3], &text, NULL, NULL))
		return 2;
	lines = g_strsplit(g_strchomp(text), "\n", 0);
	link = attach(!strcmp(argv[1], "kernel"), argv[2], lines);
	if (link < 0) {
		perror("floor");
		return 1;
	}
	if (argc > 4 && !g_spawn_sync(NULL, argv + 4, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL,
				      NULL, NULL))
		return 1;
	return close(link);
}
