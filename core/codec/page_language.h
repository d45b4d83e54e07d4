/* A page or a script that is kept as a file, in this thread's language. docs/translating.md has examples. */
#pragma once

/* Each _("text") becomes its translation alone. The caller frees the result. */
char *translate_page(const char *html);
/* In each _("text", ...) the text is translated, and the call stays, to fill in its values. */
char *translate_script(const char *script);
