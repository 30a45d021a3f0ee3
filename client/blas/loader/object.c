#include "client/blas/loader/object.h"

#include <string.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
enum { TO_CALL = R_X86_64_JUMP_SLOT, TO_TABLE = R_X86_64_GLOB_DAT, TO_DATA = R_X86_64_64 };
#elif defined(__aarch64__)
enum { TO_CALL = R_AARCH64_JUMP_SLOT, TO_TABLE = R_AARCH64_GLOB_DAT, TO_DATA = R_AARCH64_ABS64 };
#endif

enum { VERSION_HIDDEN = 0x8000 }; /* set in a version's index unless it is the name's default */

/* 0 if the dynamic section has no such entry. */
static size_t number(const struct link_map *object, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static void *at(const struct link_map *object, Elf64_Addr offset) {
    return (void *)(object->l_addr + offset); // NOLINT(performance-no-int-to-ptr)
}

/* The loader turns some entries from offsets into addresses, and leaves others. */
static const void *table(const struct link_map *object, Elf64_Sxword tag) {
    const Elf64_Addr value = number(object, tag);
    return value ? at(object, value < object->l_addr ? value : value - object->l_addr) : NULL;
}

static const void *after(const void *record, size_t bytes) {
    return bytes ? (const char *)record + bytes : NULL;
}

static const char *text(const struct link_map *object, size_t offset) {
    return (const char *)table(object, DT_STRTAB) + offset;
}

/* NULL if the symbol has no version. */
static const char *version_of(const struct link_map *object, size_t symbol) {
    const Elf64_Half *versions = table(object, DT_VERSYM);
    const int index = versions ? versions[symbol] & ~VERSION_HIDDEN : VER_NDX_GLOBAL;
    if (index <= VER_NDX_GLOBAL)
        return NULL;
    for (const Elf64_Verdef *own = table(object, DT_VERDEF); own; own = after(own, own->vd_next))
        if (own->vd_ndx == index)
            return text(object, ((const Elf64_Verdaux *)after(own, own->vd_aux))->vda_name);
    for (const Elf64_Verneed *file = table(object, DT_VERNEED); file;
         file = after(file, file->vn_next))
        for (const Elf64_Vernaux *needed = after(file, file->vn_aux); needed;
             needed = after(needed, needed->vna_next))
            if ((needed->vna_other & ~VERSION_HIDDEN) == index)
                return text(object, needed->vna_name);
    return NULL;
}

/* The function that a symbol defines, if it has this name and version. */
static void *match(const struct link_map *object, size_t index, const char *name,
                   const char *version) {
    const Elf64_Sym *symbol = (const Elf64_Sym *)table(object, DT_SYMTAB) + index;
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(text(object, symbol->st_name), name) != 0)
        return NULL;
    const char *own = version_of(object, index);
    const Elf64_Half *versions = table(object, DT_VERSYM);
    if (own && (version ? strcmp(own, version) != 0 : versions[index] & VERSION_HIDDEN))
        return NULL;
    void *address = at(object, symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return address;
}

static void *find_by_gnu_hash(const struct link_map *object, const uint32_t *header,
                              const char *name, const char *version) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t bucket_count = header[0], first_symbol = header[1], filter_words = header[2];
    const uint32_t *buckets = header + 4 + 2 * (size_t)filter_words;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index;) {
        const uint32_t entry = buckets[bucket_count + index - first_symbol];
        void *address = (entry | 1) == (hash | 1) ? match(object, index, name, version) : NULL;
        if (address)
            return address;
        index = entry & 1 ? 0 : index + 1; /* the low bit ends a bucket */
    }
    return NULL;
}

void *object_function(const struct link_map *object, const char *name, const char *version) {
    const uint32_t *header = table(object, DT_GNU_HASH);
    if (header)
        return find_by_gnu_hash(object, header, name, version);
    /* The older table is rare enough to be used only for its count of symbols. */
    header = table(object, DT_HASH);
    void *address = NULL;
    for (size_t index = 1; header && !address && index < header[1]; index++)
        address = match(object, index, name, version);
    return address;
}

void object_imports(const struct link_map *object, bool (*wanted)(const char *name),
                    void (*visit)(const struct import *, void *context), void *context) {
    const Elf64_Sym *symbols = table(object, DT_SYMTAB);
    const char *names = table(object, DT_STRTAB);
    const struct {
        const Elf64_Rela *entries;
        size_t first, bytes; /* those before `first` name no symbol */
    } lists[] = {{table(object, DT_RELA), number(object, DT_RELACOUNT), number(object, DT_RELASZ)},
                 {table(object, DT_JMPREL), 0, number(object, DT_PLTRELSZ)}};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        for (size_t i = lists[list].first;
             lists[list].entries && i < lists[list].bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *entry = &lists[list].entries[i];
            const size_t type = ELF64_R_TYPE(entry->r_info), index = ELF64_R_SYM(entry->r_info);
            if ((type != TO_CALL && type != TO_TABLE && type != TO_DATA) ||
                entry->r_offset % sizeof(void *) != 0 || !wanted(names + symbols[index].st_name))
                continue;
            visit(&(struct import){.importer = object,
                                   .slot = at(object, entry->r_offset),
                                   .name = names + symbols[index].st_name,
                                   .version = version_of(object, index),
                                   .weak = ELF64_ST_BIND(symbols[index].st_info) == STB_WEAK,
                                   .call = type == TO_CALL},
                  context);
        }
}

bool object_needs(const struct link_map *object, const struct link_map *library) {
    const size_t soname = number(library, DT_SONAME);
    const char *name = basename(soname ? text(library, soname) : library->l_name);
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(basename(text(object, entry->d_un.d_val)), name) == 0)
            return true;
    return false;
}
