/* One thread's calls in the order they began, kept until they can be drawn as a tree. */
#pragma once

#include "util/report/report.h"

struct tree;

/* @options must outlive the result. */
struct tree *tree__new(const struct report_options *options);
void tree__free(struct tree *tree);

/* Takes a call, a return or a plain hit, with the depth that the pairing gave it. */
void tree__add(struct tree *tree, const struct hit *hit);
/* Ends the calls that are open: they will not return. */
void tree__abandon(struct tree *tree);

/* Whether a call is open, or seems left behind and may yet return from another stack. */
bool tree__awaits_returns(const struct tree *tree);
size_t tree__count_pending(const struct tree *tree);

/* Appends the pending lines and forgets them. A call that is still open gets a last line later. */
void tree__print(struct tree *tree, GString *out);
