#include "input/draft.h"

#include "codec/language.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FLUSH_SIZE = 1 << 16 };

struct Draft {
    int file;
    char *path, *temporary;
    GString *pending;
    int failure; /* the first errno */
};

static void note(Draft *draft, bool succeeded)
{
    if (!succeeded && !draft->failure)
        draft->failure = errno;
}

static bool check(const Draft *draft, GError **error)
{
    return !draft->failure || fail(error, "cannot write '%s': %s", draft->path, translate_errno(draft->failure));
}

Draft *draft_create(const char *path, GError **error)
{
    g_autoptr(Draft) draft = g_new(Draft, 1);
    *draft = (Draft){-1, g_strdup(path), g_strconcat(path, ".XXXXXX", NULL), g_string_new(NULL), 0};
    draft->file = g_mkstemp_full(draft->temporary, O_WRONLY | O_CLOEXEC, 0666);
    note(draft, draft->file >= 0);
    return check(draft, error) ? g_steal_pointer(&draft) : NULL;
}

Draft *draft_in_memory(void)
{
    return g_memdup2(&(Draft){.file = -1, .pending = g_string_new(NULL)}, sizeof(Draft));
}

static void write_pending(Draft *draft)
{
    for (size_t done = 0; done < draft->pending->len && !draft->failure;) {
        ssize_t written = write(draft->file, draft->pending->str + done, draft->pending->len - done);
        note(draft, written >= 0 || errno == EINTR);
        done += MAX(written, 0);
    }
    g_string_truncate(draft->pending, 0);
}

GString *draft_text(Draft *draft)
{
    if (draft->path && draft->pending->len >= FLUSH_SIZE)
        write_pending(draft);
    return draft->pending;
}

bool draft_finish(Draft *draft, GError **error)
{
    write_pending(draft);
    note(draft, close(draft->file) == 0);
    draft->file = -1;
    note(draft, !draft->failure && rename(draft->temporary, draft->path) == 0);
    if (draft->failure)
        unlink(draft->temporary);
    return check(draft, error);
}

void draft_free(Draft *draft)
{
    if (!draft)
        return;
    if (draft->file >= 0) {
        close(draft->file);
        unlink(draft->temporary);
    }
    g_string_free(draft->pending, TRUE);
    g_free(draft->path);
    g_free(draft->temporary);
    g_free(draft);
}
