/* The processes that read probe's output. Their hits would make more output, without end. */
#pragma once

#include <glib.h>

/*
 * Returns, as pid_t, probe itself and then those that read the pipe, socket or terminal at @fd,
 * those that read what they print, and so on.
 */
GArray *output_readers__find(int fd);
