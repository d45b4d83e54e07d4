#include "floor/request.h"

/* One for each satellite of the largest campaign would not fit the body anyway. */
enum { MOST_FIELDS = 5000 };

Request *request_new(Floor *floor, bool is_post, const char *path, json_t *form)
{
    Request *request = g_new(Request, 1);
    *request = (Request){floor,
                         is_post,
                         .path = g_strdup(path),
                         .form = form,
                         .language = language_now(),
                         .status = STATUS_OK,
                         .out = draft_in_memory()};
    return request;
}

void request_free(Request *request)
{
    g_free(request->path);
    g_free(request->address);
    json_decref(request->form);
    draft_free(request->out);
    g_free(request->location);
    g_free(request->session);
    g_free(request);
}

json_t *request_read_form(const char *text, size_t length)
{
    g_autoptr(json_t) form = json_object();
    g_autoptr(GError) error = NULL;
    GUriParamsIter fields;
    g_uri_params_iter_init(&fields, text, (gssize)length, "&", G_URI_PARAMS_WWW_FORM);
    int count = 0;
    for (char *name, *value; count++ <= MOST_FIELDS && g_uri_params_iter_next(&fields, &name, &value, &error);) {
        if (!json_object_get(form, name))
            json_object_set_new(form, name, json_array());
        json_array_append_new(json_object_get(form, name), json_string(value));
        g_free(name);
        g_free(value);
    }
    return error || count > MOST_FIELDS + 1 ? NULL : g_steal_pointer(&form);
}

const char *request_text_at(const Request *request, const char *name, size_t index)
{
    return json_string_value(json_array_get(json_object_get(request->form, name), index));
}

const char *request_text(const Request *request, const char *name)
{
    const char *text = request_text_at(request, name, 0);
    return text ? text : "";
}

void request_redirect(Request *request, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *location = g_strdup_vprintf(format, values);
    va_end(values);
    request->location = g_uri_escape_string(location, "/?=#", false);
    request->status = STATUS_SEE_OTHER;
}

void request_reply_json(Request *request, json_t *value)
{
    g_autofree char *text = message_print(value);
    g_string_assign(draft_text(request->out), text);
    request->content = CONTENT_JSON;
    json_decref(value);
}
