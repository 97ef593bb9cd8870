package dev.belay.service.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Passes HTTP requests on to a server on loopback, one for each connection, and spoils those that it is told to. */
final class FlakyProxy implements AutoCloseable {
    enum Fault {
        NONE,
        /** A 503, and the server sees nothing. */
        BUSY,
        DROP_REQUEST,
        /** The server does the work. */
        DROP_REPLY,
        /** The reply breaks off in the middle of its body. */
        CUT_REPLY,
        /** No reply, until the client hangs up. */
        SILENCE
    }

    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");

    final AtomicInteger faults = new AtomicInteger();
    final AtomicInteger silent = new AtomicInteger();

    private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    private final int serverPort;
    private volatile Function<String, Fault> plan = _ -> Fault.NONE;

    FlakyProxy(URI server) throws IOException {
        serverPort = server.getPort();
        Thread.ofVirtual().start(this::accept);
    }

    URI endpoint() {
        return URI.create("http://127.0.0.1:" + listener.getLocalPort());
    }

    /** The plan is given a request's first line. */
    void spoil(Function<String, Fault> plan) {
        this.plan = plan;
    }

    /** Spoils the first try of each request, and lets its retry pass. */
    void spoilFirstTries(Fault fault) {
        Set<String> spoiled = ConcurrentHashMap.newKeySet();
        spoil(request -> spoiled.remove(request) || !spoiled.add(request) ? Fault.NONE : fault);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                Thread.ofVirtual().start(() -> serve(client));
            }
        } catch (IOException _) {
            // The proxy was closed.
        }
    }

    private void serve(Socket client) {
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            OutputStream out = client.getOutputStream();
            String head = head(in);
            if (head.contains("100-continue")) {
                out.write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
            }
            Matcher length = LENGTH.matcher(head);
            byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
            Fault fault = plan.apply(head.lines().findFirst().orElseThrow());
            faults.addAndGet(fault == Fault.NONE ? 0 : 1);
            switch (fault) {
                case NONE -> out.write(forward(head, body));
                case BUSY ->
                    out.write(
                            "HTTP/1.1 503 Busy\r\nConnection: close\r\nContent-Length: 0\r\n\r\n".getBytes(ISO_8859_1));
                case DROP_REQUEST -> client.setSoLinger(true, 0);
                case DROP_REPLY -> forward(head, body);
                case CUT_REPLY -> {
                    byte[] reply = forward(head, body);
                    int bodyAt = new String(reply, ISO_8859_1).indexOf("\r\n\r\n") + 4;
                    out.write(reply, 0, bodyAt == reply.length ? 0 : (bodyAt + reply.length) / 2);
                }
                case SILENCE -> awaitHangUp(in);
            }
        } catch (IOException _) {
            // The client gave up.
        }
    }

    private void awaitHangUp(InputStream in) throws IOException {
        silent.incrementAndGet();
        try {
            in.transferTo(OutputStream.nullOutputStream());
        } finally {
            silent.decrementAndGet();
        }
    }

    private byte[] forward(String head, byte[] body) throws IOException {
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            String once = head.replaceAll("(?im)^(connection|expect):.*\r\n", "")
                    .replace("\r\n\r\n", "\r\nConnection: close\r\n\r\n");
            server.getOutputStream().write(once.getBytes(ISO_8859_1));
            server.getOutputStream().write(body);
            return server.getInputStream().readAllBytes();
        }
    }

    private static String head(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }
}
