package dev.belay.service.checkpoint;

/** What a file in the store was written for. Its text begins the file's name. */
public sealed interface Origin permits CutId, Round {}
