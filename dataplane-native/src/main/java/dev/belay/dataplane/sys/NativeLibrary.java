package dev.belay.dataplane.sys;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the JNI libraries that this jar holds. */
public final class NativeLibrary {
    private NativeLibrary() {}

    /** Loads {@code lib<name>.so} through a temporary file, or throws an {@link UnsatisfiedLinkError} that says why. */
    public static void load(String name) {
        String resource = "linux-" + System.getProperty("os.arch") + "/lib" + name + ".so";
        try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
            if (library == null) {
                throw new UnsatisfiedLinkError("This build of Belay has no " + resource + "; build it on this machine");
            }
            Path file = Files.createTempFile("lib" + name, ".so");
            try {
                try (OutputStream out = Files.newOutputStream(file)) {
                    library.transferTo(out);
                }
                System.load(file.toAbsolutePath().toString());
            } catch (UnsatisfiedLinkError e) {
                throw failure(resource, e);
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw failure(resource, e);
        }
    }

    private static UnsatisfiedLinkError failure(String resource, Throwable cause) {
        var error = new UnsatisfiedLinkError("Cannot load %s: %s. If %s is read-only or noexec, set java.io.tmpdir"
                .formatted(resource, cause.getMessage(), System.getProperty("java.io.tmpdir")));
        error.initCause(cause);
        return error;
    }
}
