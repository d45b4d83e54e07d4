/* The `text` column: a command that is a line, with `$name` or `${name}` where an argument goes. `$$` is a `$`. */
#pragma once

#include "dictionary/arguments.h"

/* Sets arguments->text. */
void command_text_read(Cell cell, Arguments *arguments);
/* False if a value could end the line, close its quotes or start another command. */
bool command_text_accepts(const Arguments *arguments, const Value *raws, GError **error);
/* An argument without a value is left out. The caller frees the data. */
Bytes command_text_fill(const Arguments *arguments, const Value *raws);

/* How many characters of the text are fixed, if some values make it this line in any letter case; otherwise -1. */
int64_t command_text_match(const Arguments *arguments, Bytes line);
/* The raw value that an argument has in such a line, or no value. */
Value command_text_argument(const Arguments *arguments, size_t index, Bytes line);
/* Whether the line has this command, in any spelling, perhaps among others. */
bool command_text_is_in(const Arguments *arguments, Bytes line);
/* Whether some values could make a line of the first text that has the other. */
bool command_text_may_hold(const Arguments *arguments, const Arguments *other);
