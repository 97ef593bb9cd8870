package dev.belay.dataplane.sys;

import java.io.IOException;

/** A failed system or verbs call. The constants are those of Linux on x86-64, AArch64 and POWER. */
public final class ErrnoException extends IOException {
    public static final int EPERM = 1;
    public static final int EIO = 5;
    public static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    public static final int EFAULT = 14;
    public static final int ENOSYS = 38;
    public static final int ENODATA = 61;
    public static final int EADDRINUSE = 98;
    public static final int ECONNRESET = 104;
    public static final int ETIMEDOUT = 110;

    private static final int MAX_ERRNO = 4095;

    private final int errno;

    public ErrnoException(String call, int errno) {
        super(call + ": " + Syscalls.strerror(errno));
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }

    /** Returns a call's result, unless it is a negative errno. */
    public static int check(String call, int result) throws ErrnoException {
        return (int) check(call, (long) result);
    }

    /** As for an {@code int}. A tagged pointer may be negative too, but is never this close to zero. */
    public static long check(String call, long result) throws ErrnoException {
        if (result < 0 && result >= -MAX_ERRNO) {
            throw new ErrnoException(call, (int) -result);
        }
        return result;
    }
}
