#include "client/blas/local.h"

#include "client/blas/say.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

/* A loaded object, copied out because the loader must not be called while it lists them. */
struct object {
    size_t skip;       /* the search: how many objects to pass over, */
    uintptr_t holding; /* or, if not 0, an address in the one wanted */
    char path[PATH_MAX];
    uintptr_t start, end; /* the segment that holds that address */
};

static bool object_holds(struct object *object, const struct dl_phdr_info *info) {
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && object->holding - start < segment->p_memsz) {
            object->start = start;
            object->end = start + segment->p_memsz;
            return true;
        }
    }
    return false;
}

static int object_match(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct object *object = context;
    if (object->holding ? !object_holds(object, info) : object->skip-- > 0)
        return 0;
    (void)snprintf(object->path, sizeof object->path, "%s", info->dlpi_name);
    return 1;
}

/* dladdr() would also search the object's symbols, which in a BLAS takes half a millisecond. */
static bool object_at(struct object *object, const void *address) {
    uintptr_t at = (uintptr_t)address;
    *object = (struct object){.holding = at, .start = at, .end = at + 1};
    return dl_iterate_phdr(object_match, object);
}

static bool is_ours(const void *function) {
    struct object object;
    uintptr_t here = (uintptr_t)local_bind;
    return object_at(&object, function) && here >= object.start && here < object.end;
}

/* Looks in an object and its dependencies. On success it stays open, so that no dlclose() takes the
 * function away. */
static void *find_in(const char *path, int mode, const char *name) {
    void *handle = dlopen(path, RTLD_LAZY | mode);
    if (!handle)
        return NULL;
    void *address = dlsym(handle, name);
    if (address && !is_ours(address))
        return address;
    dlclose(handle);
    return NULL;
}

static void *find_anywhere(const char *name) {
    void *address = NULL;
    for (size_t i = 0; !address; i++) {
        struct object object = {.skip = i};
        if (!dl_iterate_phdr(object_match, &object))
            break;
        address = find_in(object.path, RTLD_NOLOAD, name);
    }
    /* With --as-needed, the linker drops a BLAS all of whose used names this library has. */
    static const char *const usual[] = {"libblas.so.3", "libopenblas.so.0", "libopenblas64_.so.0"};
    for (size_t i = 0; !address && i < sizeof usual / sizeof *usual; i++)
        address = find_in(usual[i], RTLD_LOCAL, name);
    return address;
}

/* The loader's own order: the global scope, then the caller's. Python's extensions each bring a
 * BLAS in a scope of their own, so two callers may mean two libraries by one name. */
static void find_for(struct local *local, const char *name, const void *caller) {
    local->address = dlsym(RTLD_NEXT, name);
    local->callers_end = UINTPTR_MAX;
    if (local->address)
        return;
    struct object object;
    if (object_at(&object, caller))
        local->address = find_in(object.path, RTLD_NOLOAD, name);
    if (!local->address)
        local->address = find_anywhere(name);
    local->callers_start = object.start;
    local->callers_end = object.end;
}

/* Some builds have 64-bit integers under the plain names. Their DSCAL sees a negative count here
 * and does nothing, where a 32-bit one sees 1. */
static bool has_wide_integers(const void *function) {
    struct object blas;
    union {
        void *address;
        void (*call)(const int64_t *, const double *, double *, const int64_t *);
    } dscal = {object_at(&blas, function) ? find_in(blas.path, RTLD_NOLOAD, "dscal_") : NULL};
    if (!dscal.address)
        return false;
    double x = 1;
    dscal.call(&(int64_t){-(INT64_C(1) << 32) + 1}, &(double){2}, &x, &(int64_t){1});
    return x == 1;
}

struct local *local_bind(struct symbol *symbol, const void *caller) {
    int saved = errno;
    struct local *local = calloc(1, sizeof *local);
    if (!local)
        say_and_abort("out of memory");
    find_for(local, symbol->name, caller);
    if (!local->address)
        say_and_abort("no BLAS in this program has %s: link one after -ldgemmblas, with "
                      "-Wl,--no-as-needed",
                      symbol->name);
    local->fortran = symbol->fortran;
    local->wide = symbol->wide || has_wide_integers(local->address);
    (void)dlerror(); /* failed look-ups are not the program's errors */
    errno = saved;
    /* Threads that race here add a copy each, and all go on to use the newest. */
    local->next = atomic_load(&symbol->locals);
    while (!atomic_compare_exchange_weak(&symbol->locals, &local->next, local)) {
    }
    return local;
}

static void run_fortran(const struct local *local, const struct call *call) {
    const char *transa = call->transa == DGEMMC_NO_TRANS ? "N" : "T";
    if (call->routine == ROUTINE_DGEMM)
        local->fortran_dgemm(transa, call->transb == DGEMMC_NO_TRANS ? "N" : "T", &call->m,
                             &call->n, &call->k, &call->alpha, call->a, &call->lda, call->b,
                             &call->ldb, &call->beta, call->c, &call->ldc, 1, 1);
    else
        local->fortran_dtrsm(call->side == DGEMMC_LEFT ? "L" : "R",
                             call->uplo == DGEMMC_UPPER ? "U" : "L", transa,
                             call->diag == DGEMMC_UNIT ? "U" : "N", &call->m, &call->n,
                             &call->alpha, call->a, &call->lda, call->c, &call->ldc, 1, 1, 1, 1);
}

void local_run(const struct local *local, const struct call *call) {
    if (local->fortran)
        run_fortran(local, call);
    else if (call->routine == ROUTINE_DGEMM)
        local->cblas_dgemm(call->layout, call->transa, call->transb, call->m, call->n, call->k,
                           call->alpha, call->a, call->lda, call->b, call->ldb, call->beta, call->c,
                           call->ldc);
    else
        local->cblas_dtrsm(call->layout, call->side, call->uplo, call->transa, call->diag, call->m,
                           call->n, call->alpha, call->a, call->lda, call->c, call->ldc);
}
