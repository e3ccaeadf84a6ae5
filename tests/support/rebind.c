/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/rebind.h"

#include "support/tap.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if UINTPTR_MAX > UINT32_MAX
#define SYMBOL_INDEX ELF64_R_SYM
#else
#define SYMBOL_INDEX ELF32_R_SYM
#endif

struct binding {
    const char *name;
    void (*replacement)(void);
};

struct library {
    uintptr_t base;
    uintptr_t dynamic[DT_NUM];
};

/* Some loaders relocate the dynamic section's addresses and some do not. */
static const void *table(const struct library *library, int tag)
{
    const uintptr_t address = library->dynamic[tag];
    return (const void *)(address < library->base ? library->base + address : address);
}

static void overwrite(uintptr_t slot, const struct binding *binding)
{
    const uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mprotect((void *)(slot - slot % page_size), page_size, PROT_READ | PROT_WRITE) != 0)
        tap_bail_out("cannot redirect %s", binding->name);
    memcpy((void *)slot, (const void *)&binding->replacement, sizeof binding->replacement);
}

static void rebind_relocations(const struct library *library, int tag, int size_tag, bool with_addends,
                               const struct binding *binding)
{
    const ElfW(Sym) *symbols = table(library, DT_SYMTAB);
    const char *names = table(library, DT_STRTAB);
    const char *relocations = table(library, tag);
    const size_t step = with_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = 0; at < library->dynamic[size_tag]; at += step) {
        const ElfW(Rel) *relocation = (const void *)(relocations + at);
        if (strcmp(names + symbols[SYMBOL_INDEX(relocation->r_info)].st_name, binding->name) == 0)
            overwrite(library->base + relocation->r_offset, binding);
    }
}

static int rebind_library(struct dl_phdr_info *info, size_t size, void *binding)
{
    (void)size;
    const char *file = strrchr(info->dlpi_name, '/');
    if (!file || !strstr(file, "libj2kcuda-"))
        return 0;
    struct library library = {.base = info->dlpi_addr};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(library.base + info->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag < DT_NUM)
                library.dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    rebind_relocations(&library, DT_JMPREL, DT_PLTRELSZ, library.dynamic[DT_PLTREL] == DT_RELA, binding);
    rebind_relocations(&library, DT_RELA, DT_RELASZ, true, binding);
    rebind_relocations(&library, DT_REL, DT_RELSZ, false, binding);
    return 0;
}

void rebind_import(const char *name, void (*replacement)(void))
{
    struct binding binding = {name, replacement};
    (void)dl_iterate_phdr(rebind_library, &binding);
}
