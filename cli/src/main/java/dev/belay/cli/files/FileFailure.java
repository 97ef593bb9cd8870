package dev.belay.cli.files;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A file cannot be saved or written. The message is a sentence for the user. */
public final class FileFailure extends RuntimeException {
    FileFailure(String message) {
        super(message);
    }

    FileFailure(String verb, Path path, String reason) {
        super("Cannot " + verb + " " + Names.show(Names.text(path)) + ": " + reason + ".");
    }

    FileFailure(String verb, Path path, IOException cause) {
        this(verb, path, reason(cause));
        initCause(cause);
    }

    private static String reason(IOException error) {
        return switch (error) {
            case NoSuchFileException _ -> "No such file or directory";
            case AccessDeniedException _ -> "Permission denied";
            case FileAlreadyExistsException _ -> "Something else has that name";
            case FileSystemException other when other.getReason() != null -> other.getReason();
            default -> String.valueOf(error.getMessage());
        };
    }
}
