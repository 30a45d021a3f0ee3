/* A stand-in ScaLAPACK, whose PDGEMM says how deep its panels are, and whose PDSYRK says
 * whether a small and a large panel are marked for huge pages. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) int pilaenv_(void) {
    static volatile int depth = 32;
    return depth;
}

void pdgemm_(void) {
    printf("%d ", pilaenv_());
}

__attribute__((noinline)) char *PB_Cmalloc(int length) {
    return malloc((size_t)length);
}

static bool is_marked_huge(const char *address) {
    FILE *maps = fopen("/proc/self/smaps", "re");
    if (!maps)
        abort();
    bool inside = false, marked = false;
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        char *end = NULL;
        const uintptr_t first = strtoull(line, &end, 16);
        if (*end == '-')
            inside =
                first <= (uintptr_t)address && (uintptr_t)address < strtoull(end + 1, NULL, 16);
        marked |= inside && strstr(line, "VmFlags:") && strstr(line, " hg");
    }
    fclose(maps);
    return marked;
}

static void describe_panel(int length) {
    char *panel = PB_Cmalloc(length);
    printf("%s ", is_marked_huge(panel) && is_marked_huge(panel + length - 1) ? "huge" : "plain");
    free(panel);
}

void pdsyrk_(void) {
    describe_panel(1 << 20);
    describe_panel(1 << 26);
}
