#include "util/bpf/object/object.h"

#include <errno.h>
#include <string.h>

#include "util/base/array.h"
#include "util/bpf/object/inspect.h"

/* libbpf's callback for messages has no context, so this is where they wait for their error. */
static GString *libbpf_said;

G_GNUC_PRINTF(2, 0)
static int hear_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level == LIBBPF_WARN && libbpf_said)
		g_string_append_vprintf(libbpf_said, format, arguments);
	return 0;
}

static struct error *with_libbpf_words(struct error *err)
{
	g_strchomp(libbpf_said->str);
	return *libbpf_said->str ? error__hint(err, "%s", libbpf_said->str) : err;
}

static struct object_program *user_object__find(const struct user_object *object,
						const struct bpf_program *program)
{
	array_for_each (struct object_program, candidate, object->programs)
		if (candidate->program == program)
			return candidate;
	return NULL;
}

/* libbpf calls these two for the programs whose section names it does not know. */
static int adopt_program(struct bpf_program *program, long cookie)
{
	const struct object_program adopted = { program, .section.kind = SECTION_DEFINITION };

	g_array_append_val(((struct user_object *)cookie)->programs, adopted);
	return 0;
}

static int prepare_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			   long cookie)
{
	const struct user_object *object = (struct user_object *)cookie;
	struct object_program *own = user_object__find(object, program);

	if (!section__has_user_program(&own->section))
		return 0;
	return user_program__capture(&own->user_program, object->arena, program, options);
}

struct error *user_object__blame(const struct user_object *object,
				 const struct object_program *program, struct error *err)
{
	g_autofree char *section = NULL;

	if (!err)
		return NULL;
	section = g_strescape(bpf_program__section_name(program->program), NULL);
	return error__prefix(err, "%s: program %s in SEC(\"%s\"):\n", object->path,
			     bpf_program__name(program->program), section);
}

static struct error *user_object__read_section(struct user_object *object,
					       struct object_program *program,
					       const struct target_spec *target)
{
	TRY(section__parse(object->arena, bpf_program__section_name(program->program), target,
			   &program->section));
	if (program->section.kind != SECTION_DEFINITION)
		bpf_program__set_type(program->program, BPF_PROG_TYPE_TRACEPOINT);
	user_program__init(&program->user_program, program->program, object->license);
	return NULL;
}

static struct error *user_object__read(struct user_object *object, const struct target_spec *target)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, fallback, .cookie = (long)object,
		    .prog_setup_fn = adopt_program, .prog_prepare_load_fn = prepare_program);
	LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = object->verifier_log,
		    .kernel_log_size = VERIFIER_LOG_SIZE);
	struct bpf_program *program;

	TRY(object_file__inspect(object->path, object->arena, &object->license));
	object->fallback = libbpf_register_prog_handler(NULL, BPF_PROG_TYPE_KPROBE, 0, &fallback);
	object->bpf = bpf_object__open_file(object->path, &options);
	if (!object->bpf)
		return with_libbpf_words(error__new(
			ERROR_DAMAGED, "%s is damaged, or in a form that libbpf does not read.",
			object->path));
	array_for_each (struct object_program, own, object->programs)
		TRY(user_object__blame(object, own,
				       user_object__read_section(object, own, target)));
	bpf_object__for_each_program (program, object->bpf)
		if (!user_object__find(object, program))
			g_array_append_vals(object->programs,
					    &(struct object_program){ .program = program }, 1);
	if (!object->programs->len)
		return error__new(ERROR_NOT_FOUND,
				  "%s has no programs. Each needs a section, as in "
				  "SEC(\"read=vfs_read count\").",
				  object->path);
	return NULL;
}

static void destroy_link(void *link)
{
	bpf_link__destroy(link);
}

struct error *user_object__open(const char *path, const struct target_spec *target,
				const struct log *log, struct user_object **ret)
{
	autofree(user_object) object = g_new(struct user_object, 1);

	*object = (struct user_object){ .arena = arena__new(),
					.path = path,
					.log = log,
					.programs = array__new(struct object_program),
					.verifier_log = g_malloc0(VERIFIER_LOG_SIZE),
					.links = g_ptr_array_new_with_free_func(destroy_link) };
	libbpf_said = g_string_new(NULL);
	libbpf_set_print(hear_libbpf);
	TRY(user_object__read(object, target));
	*ret = g_steal_pointer(&object);
	return NULL;
}

void user_object__free(struct user_object *object)
{
	if (!object)
		return;
	g_ptr_array_unref(object->links);
	bpf_object__close(object->bpf);
	if (object->fallback > 0)
		libbpf_unregister_prog_handler(object->fallback);
	g_string_free(g_steal_pointer(&libbpf_said), TRUE);
	array_for_each (struct object_program, program, object->programs)
		user_program__exit(&program->user_program);
	g_array_unref(object->programs);
	g_free(object->verifier_log);
	arena__free(object->arena);
	g_free(object);
}

/* libbpf's own numbers, from 4000 up, mean a file that it cannot follow. */
static struct error *user_object__load_error(const struct user_object *object, int errnum)
{
	const bool is_malformed = errnum >= __LIBBPF_ERRNO__START || errnum == EINVAL ||
				  errnum == EUCLEAN || errnum == E2BIG;

	if (is_malformed && !*object->verifier_log)
		return error__new(ERROR_DAMAGED,
				  "%s is damaged, or asks for what this kernel does not have.",
				  object->path);
	return error__system(errnum < __LIBBPF_ERRNO__START ? errnum : ENOEXEC, "Cannot load %s",
			     object->path);
}

struct error *user_object__load(struct user_object *object)
{
	int result;

	TRY(object_file__try_relocating(object->path));
	g_string_truncate(libbpf_said, 0);
	result = bpf_object__load(object->bpf);
	if (result)
		return verifier__explain(
			with_libbpf_words(user_object__load_error(object, -result)),
			object->verifier_log);
	array_for_each (const struct object_program, program, object->programs)
		if (section__has_user_program(&program->section))
			TRY(user_object__blame(object, program,
					       user_program__verify(&program->user_program)));
	return NULL;
}

static struct error *user_object__attach_program(struct user_object *object,
						 const struct bpf_program *program)
{
	struct bpf_link *link;

	g_string_truncate(libbpf_said, 0);
	link = bpf_program__attach(program);
	if (link)
		g_ptr_array_add(object->links, link);
	else if (errno == EOPNOTSUPP && !libbpf_said->len)
		log__note(object->log, "The program %s is loaded, but its section names no place.",
			  bpf_program__name(program));
	else
		return with_libbpf_words(error__system(errno, "Cannot attach it"));
	return NULL;
}

struct error *user_object__attach(struct user_object *object)
{
	array_for_each (const struct object_program, own, object->programs)
		if (own->section.kind == SECTION_OF_LIBBPF && bpf_program__autoload(own->program))
			TRY(user_object__blame(object, own,
					       user_object__attach_program(object, own->program)));
	return NULL;
}

void user_object__detach(struct user_object *object)
{
	g_ptr_array_set_size(object->links, 0);
}
