#include "daemon/log/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The length of the character at `s`, or 0 if it is not UTF-8. */
static size_t decode(const unsigned char *s, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = s[0];
    if (s[0] < 0x80)
        return 1;
    if (s[0] < 0xc0 || s[0] >= 0xf8)
        return 0;
    const size_t length = 2U + (s[0] >= 0xe0) + (s[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (s[i] & 0x3fU);
    }
    const bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || /* C0, DEL and C1 */
           (code >= 0x2028 && code <= 0x202e) || /* line breaks and direction overrides */
           (code >= 0x2066 && code <= 0x2069);   /* direction isolates */
}

char *text_clean(char *text) {
    char *out = text;
    for (const char *in = text; *in;) {
        uint32_t code = 0;
        const size_t length = decode((const unsigned char *)in, &code);
        if (length && !is_control(code)) {
            memmove(out, in, length);
            out += length;
        } else {
            *out++ = '?';
        }
        in += length ? length : 1;
    }
    *out = '\0';
    return text;
}

const char *text_of_size(uint64_t bytes, char text[SIZE_TEXT_MAX]) {
    static const char units[] = "KMGTP";
    size_t power = 0;
    for (; bytes && bytes % 1024 == 0 && units[power]; power++)
        bytes /= 1024;
    if (power)
        snprintf(text, SIZE_TEXT_MAX, "%" PRIu64 " %ciB", bytes, units[power - 1]);
    else
        snprintf(text, SIZE_TEXT_MAX, "%" PRIu64 " bytes", bytes);
    return text;
}
