/*
 * A .dwp package joins the sections of many .dwo files, and has an index that says which part of
 * each section belongs to which unit. libdw reads that index only from version 0.191 on.
 */
#pragma once

#include "binary/dwarf_sections.h"

/*
 * Narrows the sections of a package to the parts of the unit with this id. Gives -ESTALE if the
 * package has no such unit, and -EBADMSG if its index is damaged.
 */
int package_narrow_to_unit(struct dwarf_sections *sections, uint64_t id);
