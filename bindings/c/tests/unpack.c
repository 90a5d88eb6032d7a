/* The smallest user: it unpacks stdin to stdout. With -DWITHOUT_RNC it copies, to compare the two sizes. */
#include "rnc.h"
#include <stdio.h>

static uint8_t stream[1 << 20], payload[1 << 22];

int main(void) {
    size_t len = fread(stream, 1, sizeof stream, stdin);
#ifndef WITHOUT_RNC
    int status = rnc_unpack(stream, len, 0, payload, sizeof payload, &len);
    if (status != RNC_OK) return fprintf(stderr, "%s\n", rnc_error_text(status)), 1;
#endif
    return fwrite(payload, 1, len, stdout) != len;
}
