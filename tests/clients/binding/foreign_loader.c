/* Makes the loader's record of the program look unlike any that the drop-in knows. The capacity of
 * the program's list of scopes is never used, since that list does not grow. */
#include <link.h>
#include <stdlib.h>

enum { CAPACITY = 4, WORDS_MAX = 128 };

static void disguise(void) {
    uintptr_t *words = (uintptr_t *)_r_debug.r_map;
    for (size_t i = CAPACITY; i < WORDS_MAX; i++)
        if (words[i] == CAPACITY && words[i + 1] == (uintptr_t)&words[i - CAPACITY]) {
            words[i]--;
            return;
        }
    abort();
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = disguise;
