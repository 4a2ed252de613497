/* A BPF object file, which libbpf opens and loads. Documentation/bpf.md says what it may hold. */
#pragma once

#include <bpf/libbpf.h>

#include "util/bpf/object/section.h"
#include "util/bpf/user_program.h"

struct object_program {
	struct bpf_program *program;
	struct program_section section;
	struct user_program
		user_program; /* if the section has one; complete once the object is loaded */
};

struct user_object {
	struct arena *arena;
	const char *path;
	const struct log *log;
	struct bpf_object *bpf;
	GArray *programs; /* of struct object_program */
	const char *license;
	char *verifier_log;
	int fallback; /* what libbpf calls for unknown sections */
	GPtrArray *links;
};

/* Reads the file and its section names, and touches nothing in the kernel. One at a time. */
must_check struct error *user_object__open(const char *path, const struct target_spec *target,
					   const struct log *log, struct user_object **ret);
void user_object__free(struct user_object *object);
DEFINE_AUTOFREE(user_object)

/* Creates the maps, and loads the programs that are not user programs. */
must_check struct error *user_object__load(struct user_object *object);

/* For the programs in libbpf's own sections. */
must_check struct error *user_object__attach(struct user_object *object);
void user_object__detach(struct user_object *object);

/* Returns @err, which may be NULL, with the program and its section before it. */
must_check struct error *user_object__blame(const struct user_object *object,
					    const struct object_program *program,
					    struct error *err);
