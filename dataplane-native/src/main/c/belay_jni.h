/* What both libraries share. Every native method is static, takes primitives, and fails with a negative errno. */
#ifndef BELAY_JNI_H
#define BELAY_JNI_H

#include <errno.h>
#include <jni.h>
#include <stdint.h>

#define JNI_ARGS JNIEnv *env __attribute__((unused)), jclass type __attribute__((unused))

#define SYS(result, name)   JNIEXPORT result JNICALL Java_dev_belay_dataplane_sys_Syscalls_##name
#define VERBS(result, name) JNIEXPORT result JNICALL Java_dev_belay_dataplane_verbs_Shim_##name

static inline void *pointer(jlong address) {
    return (void *)(uintptr_t)address;
}

static inline jint or_errno(long result) {
    return result < 0 ? -errno : (jint)result;
}

#endif
