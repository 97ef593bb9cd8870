/* libibverbs reports failure in three ways. These turn each into a negative errno. */
#ifndef BELAY_VERBS_SHIM_H
#define BELAY_VERBS_SHIM_H

#include "belay_jni.h"
#include "dev_belay_dataplane_verbs_Shim.h"

#include <infiniband/verbs.h>

#define SHIM(constant) dev_belay_dataplane_verbs_Shim_##constant

static inline jlong handle_or_errno(const void *object) {
    return object ? (jlong)(uintptr_t)object : -(errno ? errno : EIO);
}

/* Most calls return a positive errno. Some providers and older versions return -1 and set errno, or a negative one. */
static inline jint status(int result) {
    return result == -1 ? -errno : result > 0 ? -result : result;
}

#endif
