package dev.belay.system.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belay.service.cluster.Wire;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;

/** One kept-alive HTTP connection. A general client would take more of the machine than the coordinator that it measures. */
final class Line implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;
    private final String headers;

    Line(URI coordinator, String token) throws IOException {
        socket = new Socket(coordinator.getHost(), coordinator.getPort());
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        headers = " HTTP/1.1\r\nHost: belay\r\nAuthorization: Bearer " + token + "\r\n" + Wire.PROTOCOL_HEADER + ": "
                + Wire.PROTOCOL + "\r\nContent-Length: ";
    }

    /** Returns the answer's body. */
    byte[] ask(String request, byte[] body) throws IOException {
        var out = new ByteArrayOutputStream(body.length + 256);
        out.write((request + headers + body.length + "\r\n\r\n").getBytes(UTF_8));
        out.write(body);
        socket.getOutputStream().write(out.toByteArray());

        String status = line();
        int length = 0;
        for (String header = line(); !header.isEmpty(); header = line()) {
            length = header.startsWith("Content-Length: ") ? Integer.parseInt(header.substring(16)) : length;
        }
        if (!status.startsWith("HTTP/1.1 20")) {
            throw new IllegalStateException(request + ": " + status);
        }
        return in.readNBytes(length);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private String line() throws IOException {
        var line = new StringBuilder();
        for (byte next = in.readByte(); next != '\n'; next = in.readByte()) {
            line.append((char) next);
        }
        return line.toString().strip();
    }
}
