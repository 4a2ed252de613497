/* The processes that carry probe's output away. Their hits would make more output, without end. */
#pragma once

#include <glib.h>

/*
 * Returns, as pid_t, probe itself and then those that read the pipe, socket or terminal at @fd,
 * those that read what they print, and so on.
 */
GArray *carriers__find(int fd);
