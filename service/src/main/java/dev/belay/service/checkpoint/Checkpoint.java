package dev.belay.service.checkpoint;

import java.util.List;

/** An epoch that every rank has captured: its images, by rank. */
public record Checkpoint(Label label, List<ImageRef> images) {
    public Checkpoint {
        images = List.copyOf(images);
        if (images.size() != label.ranks()) {
            throw new IllegalArgumentException(images.size() + " images for " + label.ranks() + " ranks");
        }
    }

    public long bytes() {
        return images.stream().mapToLong(ImageRef::bytes).sum();
    }
}
