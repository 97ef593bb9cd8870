package dev.belay.service.store;

/** How chunks are encoded in packs. */
public enum Compression {
    NONE,
    ZSTD
}
