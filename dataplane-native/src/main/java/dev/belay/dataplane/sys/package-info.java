/** The Linux system calls that Java lacks: sealed shared memory, descriptor passing, futexes, epoll and batched UDP. */
@NullMarked
package dev.belay.dataplane.sys;

import org.jspecify.annotations.NullMarked;
