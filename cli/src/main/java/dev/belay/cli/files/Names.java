package dev.belay.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * File names as text that loses nothing. Linux names are bytes, and Java's own conversion spoils those that the locale
 * cannot express. Here valid UTF-8 is itself, and any other byte {@code b} is the private-use character U+EF00 + b. A
 * name that holds such a character has its bytes escaped in turn.
 */
public final class Names {
    private static final char ESCAPE = 0xEF00;

    private Names() {}

    /** The command's arguments as the kernel has them. */
    public static String[] arguments(String[] decoded) throws IOException {
        if (Arrays.stream(decoded).allMatch(Names::isAscii)) {
            return decoded;
        }
        // Each argument ends in a NUL, and the JVM's own come first.
        String[] all =
                Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0", -1);
        return Arrays.stream(all, all.length - 1 - decoded.length, all.length - 1)
                .map(argument -> text(argument.getBytes(ISO_8859_1)))
                .toArray(String[]::new);
    }

    /** The absolute path that a user means. Java's idea of the working directory is as lossy as its other names. */
    public static Path absolute(String text) {
        if (text.isEmpty()) {
            throw new IllegalArgumentException("A path cannot be empty.");
        }
        try {
            return text.startsWith("/") ? path(text) : resolve(Files.readSymbolicLink(Path.of("/proc/self/cwd")), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A name for a message, on one line. */
    public static String show(String text) {
        var shown = new StringBuilder("'");
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isISOControl(c) || isEscape(c)) {
                shown.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            } else {
                shown.append(c);
            }
        }
        return shown.append('\'').toString();
    }

    /** What follows the last slash. */
    static String last(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    public static Path resolve(Path folder, String relative) {
        return folder.resolve(path(relative));
    }

    /** The text of an absolute path. A URI is the one way in which Java gives out a path's bytes. */
    public static String text(Path path) {
        String plain = path.toString();
        if (isAscii(plain)) {
            return plain;
        }
        String escaped = path.toUri().getRawPath();
        var bytes = new ByteArrayOutputStream();
        for (int i = 0; i < escaped.length() - (escaped.endsWith("/") ? 1 : 0); i++) {
            if (escaped.charAt(i) == '%') {
                bytes.write(HexFormat.fromHexDigits(escaped, i + 1, i + 3));
                i += 2;
            } else {
                bytes.write(escaped.charAt(i));
            }
        }
        return text(bytes.toByteArray());
    }

    public static String text(byte[] bytes) {
        var in = ByteBuffer.wrap(bytes);
        var piece = CharBuffer.allocate(bytes.length);
        var text = new StringBuilder();
        while (in.hasRemaining()) {
            UTF_8.newDecoder().decode(in, piece.clear(), true);
            for (piece.flip(); piece.hasRemaining(); ) {
                char c = piece.get();
                if (isEscape(c)) {
                    for (byte b : String.valueOf(c).getBytes(UTF_8)) {
                        text.append(escape(b));
                    }
                } else {
                    text.append(c);
                }
            }
            if (in.hasRemaining()) {
                text.append(escape(in.get()));
            }
        }
        return text.toString();
    }

    static byte[] bytes(String text) {
        if (isAscii(text)) {
            return text.getBytes(UTF_8);
        }
        var bytes = new ByteArrayOutputStream();
        text.codePoints().forEach(point -> {
            if (isEscape(point)) {
                bytes.write(point - ESCAPE);
            } else {
                bytes.writeBytes(Character.toString(point).getBytes(UTF_8));
            }
        });
        return bytes.toByteArray();
    }

    /** The one spelling of these bytes. A program may have escaped some that needed no escape. */
    static String canonical(String text) {
        return isAscii(text) ? text : text(bytes(text));
    }

    private static Path path(String text) {
        if (isAscii(text)) {
            return Path.of(text);
        }
        String escaped = HexFormat.of().withPrefix("%").formatHex(bytes(text)).replace("%2f", "/");
        Path rooted = Path.of(URI.create("file://" + ("/" + escaped).replaceAll("/+", "/")));
        return text.startsWith("/") ? rooted : rooted.subpath(0, rooted.getNameCount());
    }

    private static char escape(byte b) {
        return (char) (ESCAPE + Byte.toUnsignedInt(b));
    }

    /** ASCII is always valid, so no escape stands for a slash, a dot or a NUL. */
    private static boolean isEscape(int point) {
        return point >= ESCAPE + 0x80 && point <= ESCAPE + 0xff;
    }

    private static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }
}
