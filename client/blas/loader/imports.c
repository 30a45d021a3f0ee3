#include "client/blas/loader/imports.h"

#include "client/blas/loader/fallback.h"
#include "client/blas/loader/unload.h"
#include "client/blas/pblas.h"
#include "client/blas/report.h"
#include "client/blas/say.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EXIT_UNDEFINED_SYMBOL = 127 }; /* as the loader's */

/* Under a loader that is not recognised, the drop-in only leads imports past its own exports. */
static bool is_taken(const char *symbol) {
    return binding_kind_of(symbol) != BINDING_FREE &&
           (scope_is_readable() || fallback_covers(symbol));
}

static struct definition definition_of(const struct import *import) {
    return scope_is_readable() ? scope_find(import->importer, import->name, import->version)
                               : linked_find(import);
}

static void warn_of_loader(void) {
    static bool warned; /* under the list lock */
    if (!warned)
        say("this C library's loader is not recognised, so every call stays with the local BLAS");
    warned = true;
}

static bool is_formal_routine(const char *symbol) {
    struct spelled_routine name;
    return spelling_read(symbol, &name) && !name.spelling->informal;
}

/* A slot that cannot be written is left as it is. */
static void write_slot(void **slot, void *value) {
    const struct location location = scope_locate(slot);
    const size_t page_bytes = (size_t)getpagesize();
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    if (!location.writable ||
        (location.sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (location.sealed)
        mprotect(page, page_bytes, PROT_READ);
}

static void *stub_for(const struct import *import, struct definition found) {
    if (!scope_is_readable()) {
        warn_of_loader();
        return found.address;
    }
    if (!unload_note_use(import->importer, found.object))
        say_and_abort("more than %d objects use a BLAS that they were not linked with", STUB_COUNT);
    return binding_stub(import->name, found);
}

struct arrival {
    const void *address; /* in an object that has just been loaded */
    const char *dropped; /* a symbol whose BLAS the linker dropped */
    bool at_start;       /* of the program */
};

static void rewrite(const struct import *import, void *context) {
    struct arrival *arrival = context;
    void *const bound = *import->slot;
    const struct definition found = definition_of(import);
    const bool to_export = bound && bound == object_function(scope_dropin(), import->name, NULL);
    /* Until its first call, a slot that is bound late points into its own object. */
    const bool unbound =
        import->call && bound != found.address && scope_locate(bound).object == import->importer;
    if (!to_export && !unbound && (!bound || bound != found.address))
        return;
    if (!to_export && found.address && !binding_takes(import->name, found))
        return;
    const enum binding_kind kind = binding_kind_of(import->name);
    /* The others are the C library's, which the program started with. */
    const bool routine = kind == BINDING_ROUTINE || kind == BINDING_UNSUPPORTED ||
                         kind == BINDING_PBLAS_DEPTH || kind == BINDING_PBLAS_MEMORY;
    const bool linked = object_needs(import->importer, scope_dropin());
    if (!found.address && linked && fallback_covers(import->name))
        arrival->dropped = import->name;
    /* Nothing loaded later can come before what the program started with. Binding at once spares
     * the first call the list lock, which in a forked child may be held for ever. */
    if (found.address && (!unbound || !routine || arrival->at_start)) {
        write_slot(import->slot, stub_for(import, found));
    } else if (to_export && import->weak && !linked) {
        write_slot(import->slot, NULL);
    } else if (routine && (found.address || is_formal_routine(import->name))) {
        void *stub = binding_late_stub(import);
        if (stub)
            write_slot(import->slot, stub);
    }
}

/* Rewrites the objects loaded since the last time, which is harmless to do twice. They are known to
 * be relocated only if the arrival is one of them: else another thread is still loading them. */
static void rewrite_new_objects(void *context) {
    static unsigned long long loads_seen;
    struct arrival *arrival = context;
    if (scope_loads() == loads_seen)
        return;
    linked_note_start();
    arrival->at_start = loads_seen == 0 && scope_is_readable() &&
                        scope_of_handle_has(scope_program(), scope_dropin());
    const struct link_map *const arrived = scope_locate(arrival->address).object;
    const struct link_map *first = scope_program();
    while (first->l_next)
        first = first->l_next;
    bool is_new = first == arrived;
    for (unsigned long long n = scope_loads() - loads_seen; n > 1 && first->l_prev; n--) {
        first = first->l_prev;
        is_new |= first == arrived;
    }
    if (!is_new)
        return;
    loads_seen = scope_loads();
    for (const struct link_map *object = first; object; object = object->l_next)
        if (object != scope_dropin() && (!scope_is_readable() || scope_has_dropin(object))) {
            object_imports(object, is_taken, rewrite, context);
            pblas_examine(object);
        }
}

static atomic_bool any_arrived;

__attribute__((noinline)) static void arrive(const void *address) {
    const int saved = errno;
    struct arrival arrival = {.address = address};
    scope_start();
    if (!atomic_exchange(&any_arrived, true))
        report_start();
    scope_locked(rewrite_new_objects, &arrival);
    /* Now, while this thread may use the loader: at the first call, it might have to wait. */
    if (arrival.dropped)
        fallback_load(arrival.dropped);
    errno = saved;
}

/* In a build with a sanitizer, the hook below runs before the constructor that would start it. */
#if defined(__SANITIZE_ADDRESS__)
void START_SANITIZER(void) __asm__("__asan_init");
#elif defined(__SANITIZE_THREAD__)
void START_SANITIZER(void) __asm__("__tsan_init");
#else
#define START_SANITIZER()
#endif

/* The C library's start-up code, which is linked into every object, calls this profiling hook if
 * anything defines it. That comes after relocation and before the object's constructors. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"), no_sanitize("address", "thread"))) void __gmon_start__(void) {
    START_SANITIZER();
    /* An object that does not need the C library may start before it has set up the environment. */
    if (environ || any_arrived)
        arrive(__builtin_return_address(0));
}

/* A program built with -pg has that hook itself. */
static bool hook_is_hidden;

__attribute__((constructor)) static void arrive_at_start(void) {
    arrive(stubs);
    hook_is_hidden = object_function(scope_program(), "__gmon_start__", NULL);
}

void imports_note_handle(const void *handle) {
    if (hook_is_hidden && handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        arrive(((const struct link_map *)handle)->l_ld);
}

struct bind_request {
    struct import import;
    const void *return_address; /* if the importer is not known */
    struct definition found;
    bool ambiguous, exported;
    void *stub;
};

static void bind_import(void *context) {
    struct bind_request *request = context;
    const struct import *import = &request->import;
    struct definition found = definition_of(import);
    if (!found.address)
        found = fallback_find(import->name);
    request->exported = fallback_covers(import->name);
    request->stub = found.address ? stub_for(import, found) : NULL;
    if (request->stub && import->call) /* later calls go there directly */
        write_slot(import->slot, request->stub);
}

static void *bind_or_exit(struct bind_request *request) {
    const int saved = errno;
    scope_locked(bind_import, request);
    if (!request->stub && request->exported) {
        fallback_load(request->import.name);
        scope_locked(bind_import, request);
    }
    if (!request->stub) {
        say("no BLAS in this program has %s: link one, with -Wl,--no-as-needed if it comes after "
            "-ldgemmblas",
            request->import.name);
        _exit(EXIT_UNDEFINED_SYMBOL);
    }
    errno = saved;
    return request->stub;
}

/* Threads that race here agree on the first answer. */
void *imports_bind_late(struct binding *late) {
    void *stub = bind_or_exit(&(struct bind_request){.import = late->import});
    void *earlier = NULL;
    return atomic_compare_exchange_strong(&late->target, &earlier, stub) ? stub : earlier;
}

static void consider(const struct import *import, void *context) {
    struct bind_request *request = context;
    if (strcmp(import->name, request->import.name) != 0 ||
        *import->slot != object_function(scope_dropin(), import->name, NULL))
        return;
    const struct definition found = definition_of(import);
    request->ambiguous |= request->import.slot && found.address != request->found.address;
    request->import = *import;
    request->found = found;
}

/* The call came through one of the slots that still point at the export. After a tail call the
 * return address names the wrong object, so it is used only to choose among those. */
static void find_importer(void *context) {
    struct bind_request *request = context;
    const struct link_map *caller = scope_locate(request->return_address).object;
    request->import.importer = caller ? caller : scope_program();
    object_imports(request->import.importer, is_taken, consider, request);
    if (request->import.slot)
        return;
    for (const struct link_map *object = scope_program(); object; object = object->l_next)
        object_imports(object, is_taken, consider, request);
}

void *imports_bind_export(const char *symbol, const void *return_address) {
    struct bind_request request = {.import.name = symbol, .return_address = return_address};
    scope_start(); /* a constructor may call before any hook has run */
    scope_locked(find_importer, &request);
    if (request.ambiguous)
        say_and_abort("cannot tell which of several BLAS libraries a call of %s is for; build the "
                      "program without -pg, and its plugins without -nostartfiles",
                      symbol);
    return bind_or_exit(&request);
}
