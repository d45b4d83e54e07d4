#include "campaign/encoding.h"

void campaign_set_encoding(Input *input, const Node *root, const char *chosen)
{
    Cell key = node_cell(input, root, "encoding");
    if (chosen)
        input_set_encoding(input, NOWHERE, chosen);
    else if (cell_given(key))
        input_set_encoding(input, key.place, key.text);
}
