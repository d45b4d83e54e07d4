/* A request for a page or an action, from a browser here or by way of another station, and its reply. */
#pragma once

#include "control/message.h"
#include "floor/credentials.h"
#include "report/markup.h"

enum {
    STATUS_OK = 200,
    STATUS_SEE_OTHER = 303,
    STATUS_BAD = 400,
    STATUS_SIGN_IN = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_CONFLICT = 409,
    STATUS_TOO_MANY = 429,
    STATUS_UNAVAILABLE = 503,
};

typedef enum { CONTENT_PAGE, CONTENT_JSON, CONTENT_REPORT, CONTENT_STYLE, CONTENT_SCRIPT, CONTENT_ICON } Content;

/* The columns of Request.run. */
enum { RUN_ID, RUN_STATION, RUN_FOLDER, RUN_PROCEDURE, RUN_PHASE, RUN_STARTED, RUN_OUTCOME, RUN_REMARK, RUN_DIGEST };

typedef struct Request Request;
struct Request {
    Floor *floor;
    bool is_post, is_forwarded;
    char *path, *address; /* of the browser */
    json_t *form;         /* the list of texts for each name, from the query or the body */
    Visitor visitor;
    Language language;
    void (*finish)(Request *request); /* on the loop; it frees the request */
    void *origin;

    /* For the page, if it is made in a thread. */
    Sql *sql;
    const char *const *run; /* for a path below /runs/ID */

    int status;
    Content content;
    Draft *out;
    char *location;
    char *session; /* a secret for the cookie; "" removes that */
};

/* Takes the form. */
Request *request_new(Floor *floor, bool is_post, const char *path, json_t *form);
void request_free(Request *request);
/* NULL if it is not a form in UTF-8, or has too many fields. */
json_t *request_read_form(const char *text, size_t length);

/* The first text of that name, or "". */
const char *request_text(const Request *request, const char *name);
/* NULL after the last. */
const char *request_text_at(const Request *request, const char *name, size_t index);
void request_redirect(Request *request, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes the value. */
void request_reply_json(Request *request, json_t *value);
