/* The context of one load: its faults and warnings, the files that it read, and the strings that outlive them. */
#pragma once

#include "codec/language.h"

/* Line 0 stands for the whole file. A NULL file stands for the command line. */
typedef struct {
    const char *file;
    unsigned line;
} Place;

#define NOWHERE ((Place){NULL, 0})

/* Everything loaded through an Input borrows from it, so free it last. */
typedef struct Input Input;

Input *input_new(void);
/* For what is freed before `whole`, which gets its messages and counts its faults. */
Input *input_new_part(Input *whole);
/* The Input that this is a part of, or else itself. */
Input *input_whole(Input *input);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* A message that is repeated for the same place is shown once. */
void input_fault(Input *input, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A fault in words that were made in English; see codec/said.h. */
void input_fault_said(Input *input, Place place, const char *english);
void input_warning(Input *input, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Rises with every call of input_fault, repeats included: compare two readings to learn whether a part loaded. */
size_t input_fault_count(const Input *input);
/* All messages as `file:line: text` lines, sorted by place and safe for a terminal. The caller frees it. */
char *input_messages(const Input *input);
/* The same as part of another message: on one line, and without the program's name. */
char *input_messages_in_line(const Input *input);
/* Prints the messages on standard error. True if none of them is a fault. */
bool input_report(const Input *input);

/* Copies that live as long as the Input. Equal strings give one pointer under input_intern, at a lookup's cost. */
const char *input_keep(Input *input, const char *text);
const char *input_intern(Input *input, const char *text);
/* Makes the Input free `object` at its own end. Returns `object`. */
void *input_own(Input *input, void *object, GDestroyNotify destroy);

/* Where hex_column.c keeps what it has seen. */
GHashTable **input_hex_columns(Input *input);
/* And where sheet.c does. */
typedef struct OpenSheets OpenSheets;
OpenSheets **input_open_sheets(Input *input);

/* The character set of the CSV files read from now on; UTF-8 at first. An unknown one is a fault at `place`. */
void input_set_encoding(Input *input, Place place, const char *encoding);
const char *input_encoding(const Input *input);

enum { INPUT_MAX_FILE_SIZE = 256 << 20 };
/* If this variable of the environment names a folder, only files in it can be read, and no hidden ones. */
#define INPUT_CONFINEMENT "SATRUN_READ_ONLY_IN"
/* Where `path` and its links lead, as "./a/b" from the absolute `folder`. NULL if that is absent, outside or hidden. */
char *input_path_below(const char *folder, const char *path);

typedef struct {
    const char *path; /* as the user gave it, or as input_path made it */
    Bytes bytes;      /* as on disk; a NUL follows them */
} InputFile;

/* Reads a file or pipe once; later calls give the same bytes. NULL after a fault at `from`, which named the file. */
const InputFile *input_read(Input *input, Place from, const char *path);
/* The same, but `path` may name a sheet. Each sheet then counts as a file, with the bytes of its whole workbook. */
const InputFile *input_read_table(Input *input, Place from, const char *path);
/* The same for a plain file of at most `most` bytes, but a failure is the caller's to report. */
const InputFile *input_read_plain(Input *input, const char *path, size_t most, GError **error);
/* The InputFile of each file read so far, in order. */
const GPtrArray *input_files(const Input *input);
/* The path that `name` means when it is written in `from.file`. In a sheet, #Other is in the same workbook. */
const char *input_path(Input *input, Place from, const char *name);
/* Makes input_read give a copy of `bytes` for `path`, whatever the disk holds. */
void input_supply(Input *input, const char *path, Bytes bytes);
/* From now on, a file that was not supplied is missing. */
void input_forbid_disk(Input *input);

/* Finds the name nearest to a misspelt one:
 *     Hint hint = hint_start(input, name);
 *     for (i = 0; i < count && hint_offer(&hint, names[i]); i++) {}
 *     input_fault(input, place, "unknown command '%s'%s", name, hint_text(&hint)); */
typedef struct {
    Input *input;
    const char *wrong, *best;
    size_t length, distance, offers;
} Hint;

Hint hint_start(Input *input, const char *wrong);
/* False once the load has spent its allowance for hints: stop offering. `name` must live until hint_text. */
bool hint_offer(Hint *hint, const char *name);
/* "; did you mean 'NAME'?", or "" if nothing is near. */
const char *hint_text(const Hint *hint);
/* The same, among the keys of a table, which are strings. */
const char *hint_among_keys(Input *input, const char *wrong, GHashTable *names);
/* The same, among words that end with NULL. */
const char *hint_among_words(Input *input, const char *wrong, const char *const *words);
