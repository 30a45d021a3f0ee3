#include "client/blas/loader/unload.h"

#include "client/blas/binding.h"

#include <dlfcn.h>

/* Under the list lock. The library is opened only when something is about to be closed: dlopen()
 * at the time of binding could wait for a constructor that waits for the caller. */
struct library_use {
    const struct link_map *user; /* NULL if the entry is free */
    const struct link_map *library;
    bool opened;
};

static struct library_use uses[STUB_COUNT];
static size_t used; /* all from here on are free */

bool unload_note_use(const struct link_map *user, const struct link_map *library) {
    /* Holding a library that holds its user would keep both loaded for ever. */
    if (user == library || library == scope_program() || object_needs(user, library) ||
        object_needs(library, user) || scope_of_handle_has(library, user))
        return true;
    size_t index = used;
    for (size_t i = 0; i < used; i++) {
        if (uses[i].user == user && uses[i].library == library)
            return true;
        if (!uses[i].user)
            index = i;
    }
    if (index == STUB_COUNT)
        return false;
    used += index == used;
    uses[index] = (struct library_use){.user = user, .library = library};
    return true;
}

static void next_to_open(void *path) {
    *(const char **)path = NULL;
    for (struct library_use *use = uses; use < uses + used; use++)
        if (use->user && !use->opened && scope_is_loaded(use->library)) {
            use->opened = true;
            *(const char **)path = use->library->l_name;
            return;
        }
}

/* In glibc an object's handle is its link_map. */
static void next_to_close(void *handle) {
    *(const void **)handle = NULL;
    binding_free_unloaded();
    for (struct library_use *use = uses; use < uses + used; use++)
        if (use->user && !scope_is_loaded(use->user)) {
            use->user = NULL;
            if (use->opened) {
                *(const void **)handle = use->library;
                return;
            }
        }
}

int unload_close(int (*program_dlclose)(void *), void *handle) {
    for (const char *path = NULL; scope_locked(next_to_open, &path), path;)
        (void)dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    const int result = program_dlclose(handle);
    for (void *library = NULL; result == 0 && (scope_locked(next_to_close, &library), library);)
        dlclose(library);
    return result;
}
