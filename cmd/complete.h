/* `probe --complete WORD...`, which the shells' completion scripts call. */
#pragma once

/*
 * Prints what may stand for the last of @words. The first line is "files", "folders", "command"
 * with the number of words before the command on the next, or "words" with a candidate a line.
 */
void complete__print(char *const *words);
