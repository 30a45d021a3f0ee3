#include "client/blas/loader/scope.h"

#include "client/blas/signals.h"

#include <dlfcn.h>
#include <unistd.h>

/* These two mirror glibc's r_scope_elem and a run of members in the private part of its link_map.
 * The run's offset differs between releases, so it is found by its contents. */
struct scope {
    const struct link_map *const *objects;
    unsigned count;
};

enum { SCOPES_INLINE = 4 };
struct scopes {
    const struct scope *inline_list[SCOPES_INLINE];
    size_t capacity;
    const struct scope *const *list; /* searched for the object's imports; ends with NULL */
    const struct scope *own;         /* searched by dlsym() with the object as its handle */
};

enum { SCOPES_OFFSET_MAX = 1024 }; /* within a link_map, which is longer than this */

/* dlopen() in another thread may replace a list and free the old one without the list lock. So an
 * entry counts only if its list was still in place after it was read. */
#define READS_LOADER __attribute__((no_sanitize("address", "thread")))
#define CURRENT(member) __atomic_load_n(&(member), __ATOMIC_ACQUIRE)

struct locked {
    void (*action)(void *);
    void *context;
};

/* Constant after scope_start(). */
static const struct link_map *program, *dropin;
static size_t scopes_offset; /* 0 if the loader is not recognised */

static unsigned long long loads; /* under the list lock */

static int run_locked(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    const struct locked *locked = context;
    loads = info->dlpi_adds;
    locked->action(locked->context);
    return 1;
}

void scope_locked(void (*action)(void *), void *context) {
    const sigset_t before = signals_block();
    dl_iterate_phdr(run_locked, &(struct locked){action, context});
    signals_restore(&before);
}

unsigned long long scope_loads(void) {
    return loads;
}

/* The program's own list is the inline one, and starts with its own scope, the global one. */
READS_LOADER static size_t find_scopes_offset(void) {
    for (size_t offset = sizeof *program; offset <= SCOPES_OFFSET_MAX; offset += sizeof(void *)) {
        const struct scopes *scopes = (const void *)((const char *)program + offset);
        if (scopes->list == scopes->inline_list && scopes->capacity == SCOPES_INLINE &&
            scopes->own == scopes->inline_list[0])
            return offset;
    }
    return 0;
}

void scope_start(void) {
    if (dropin)
        return;
    Dl_info ignored;
    dladdr1(_DYNAMIC, &ignored, (void **)&dropin, RTLD_DL_LINKMAP);
    for (program = dropin; program->l_prev;)
        program = program->l_prev;
    scopes_offset = find_scopes_offset();
}

bool scope_is_readable(void) {
    return scopes_offset > 0;
}

const struct link_map *scope_program(void) {
    return program;
}

READS_LOADER static const struct link_map *with_dynamic_section(const void *section) {
    const struct link_map *object = scope_program();
    while (object && object->l_ld != section)
        object = object->l_next;
    return object;
}

const struct link_map *scope_dropin(void) {
    return dropin;
}

READS_LOADER bool scope_is_loaded(const struct link_map *object) {
    const struct link_map *loaded = scope_program();
    while (loaded && loaded != object)
        loaded = loaded->l_next;
    return loaded;
}

static const struct scopes *scopes_of(const struct link_map *object) {
    return (const void *)((const char *)object + scopes_offset);
}

/* NULL just past the last. */
READS_LOADER static const struct scope *scope_at(const struct link_map *importer, size_t index) {
    const struct scopes *scopes = scopes_of(importer);
    for (;;) {
        const struct scope *const *list = CURRENT(scopes->list);
        const struct scope *scope = list ? CURRENT(list[index]) : NULL; /* the loader has none */
        if (list == CURRENT(scopes->list))
            return scope;
    }
}

/* NULL past the last. */
READS_LOADER static const struct link_map *object_at(const struct scope *scope, size_t index) {
    while (index < CURRENT(scope->count)) {
        const struct link_map *const *objects = CURRENT(scope->objects);
        const struct link_map *object = CURRENT(objects[index]);
        if (objects == CURRENT(scope->objects))
            return object;
    }
    return NULL;
}

/* The index after the object's, or 0 if it is not there. */
static size_t index_after(const struct scope *scope, const struct link_map *wanted) {
    const struct link_map *object = NULL;
    for (size_t i = 0; (object = object_at(scope, i)); i++)
        if (object == wanted)
            return i + 1;
    return 0;
}

bool scope_has_dropin(const struct link_map *importer) {
    const struct scope *scope = NULL;
    for (size_t i = 0; (scope = scope_at(importer, i)); i++)
        if (index_after(scope, scope_dropin()))
            return true;
    return false;
}

bool scope_of_handle_has(const struct link_map *handle, const struct link_map *object) {
    return index_after(scopes_of(handle)->own, object) > 0;
}

static struct definition find_from(const struct scope *scope, size_t first, const char *name,
                                   const char *version) {
    const struct link_map *object = NULL;
    for (size_t i = first; (object = object_at(scope, i)); i++) {
        void *address = object == scope_dropin() ? NULL : object_function(object, name, version);
        if (address)
            return (struct definition){address, object};
    }
    return (struct definition){0};
}

struct definition scope_find(const struct link_map *importer, const char *name,
                             const char *version) {
    struct definition found = {0};
    const struct scope *scope = NULL;
    for (size_t i = 0; !found.address && (scope = scope_at(importer, i)); i++)
        found = find_from(scope, 0, name, version);
    return found;
}

struct definition scope_find_in(const struct link_map *handle, const char *name) {
    return find_from(scopes_of(handle)->own, 0, name, NULL);
}

/* RTLD_NEXT goes on in the scope that the caller was loaded with. That is the global one, unless
 * dlopen() loaded it. */
struct definition scope_find_next(const struct link_map *caller, const char *name) {
    const struct scope *global = scopes_of(scope_program())->own;
    const struct scope *scope = NULL;
    for (size_t i = 0; (scope = scope_at(caller, i)); i++)
        if (scope != global && index_after(scope, caller))
            break;
    scope = scope ? scope : global;
    return find_from(scope, index_after(scope, caller), name, NULL);
}

struct address_search {
    uintptr_t address;
    struct location location;
};

static int search_segments(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct address_search *search = context;
    const uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    uintptr_t dynamic = 0;
    bool found = false;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        const bool inside = search->address >= start && search->address < end;
        if (segment->p_type == PT_DYNAMIC)
            dynamic = start;
        if (segment->p_type == PT_GNU_RELRO && inside) /* only whole pages are sealed */
            search->location.sealed = search->address < (end & page_mask);
        if (segment->p_type == PT_LOAD && inside) {
            search->location.executable = segment->p_flags & PF_X;
            search->location.writable = segment->p_flags & PF_W;
            found = true;
        }
    }
    if (found) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        search->location.object = with_dynamic_section((const void *)dynamic);
    return found;
}

struct location scope_locate(const void *address) {
    struct address_search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(search_segments, &search);
    return search.location;
}
