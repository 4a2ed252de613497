#include "util/attach/trace_pipe.h"

#include <kbuffer.h>
#include <poll.h>

struct trace_pipe {
	struct cpu_queue queue;
	int fd;
	trace_record_handler *handle;
	void *context;
	struct kbuffer *reader;
	void *page, *record;
};

static void trace_pipe__settle(struct trace_pipe *own)
{
	while (!own->record && read(own->fd, own->page, getpagesize()) > 0) {
		kbuffer_load_subbuffer(own->reader, own->page);
		own->record = kbuffer_read_event(own->reader, NULL);
	}
	own->queue.has_record = own->record;
	own->queue.time = kbuffer_timestamp(own->reader);
}

static void trace_pipe__refresh(struct cpu_queue *queue)
{
	struct trace_pipe *own = (struct trace_pipe *)queue;
	struct pollfd filling = { own->fd, POLLIN, 0 };

	queue->is_crowded = poll(&filling, 1, 0) > 0 && filling.revents & POLLIN;
	trace_pipe__settle(own);
}

static struct error *trace_pipe__pass(struct cpu_queue *queue, struct sink *sink)
{
	struct trace_pipe *own = (struct trace_pipe *)queue;

	TRY(own->handle(own->context, queue, own->record, kbuffer_event_size(own->reader), sink));
	own->record = kbuffer_next_event(own->reader, NULL);
	trace_pipe__settle(own);
	return NULL;
}

struct cpu_queue *trace_pipe__new(int fd, int cpu, trace_record_handler *handle, void *context)
{
	static const struct cpu_queue_ops ops = { trace_pipe__refresh, trace_pipe__pass };
	struct trace_pipe *own = g_new(struct trace_pipe, 1);

	*own = (struct trace_pipe){ .queue = { &ops, .cpu = cpu },
				    .fd = fd,
				    .handle = handle,
				    .context = context,
				    .reader = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE),
				    .page = g_malloc0(getpagesize()) };
	return &own->queue;
}

void trace_pipe__free(struct cpu_queue *queue)
{
	struct trace_pipe *own = (struct trace_pipe *)queue;

	close(own->fd);
	kbuffer_free(own->reader);
	g_free(own->page);
	g_free(own);
}
