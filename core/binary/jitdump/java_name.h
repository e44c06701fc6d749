/* perf's agent for the JVM names a method by its descriptors, which are hard to read. */
#pragma once

/*
 * Turns "Ljava/lang/String;indexOf([BI)I" into "java.lang.String.indexOf(byte[], int)", which the
 * caller frees. Returns NULL for a name of any other form.
 */
char *java_name_of(const char *name);
