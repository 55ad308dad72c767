"""Layer sizes and training settings: the fast default, and those of the paper."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The layers of an autoencoder, and how it is trained."""

    n_components: int
    hidden: tuple[int, ...]
    epochs: int
    learning_rate: float
    batch_size: int = 256
    # The encoder's, reversed, unless given.
    decoder_hidden: tuple[int, ...] | None = None
    # Of the squared error against the Kullback-Leibler term. None for a plain autoencoder.
    reconstruction_weight: float | None = None
    # Of the term that keeps distances between codes equal to distances between rows.
    distance_weight: float = 0.0
    # Noise added to the encoder's input, as a share of the rows' spread, so that it copes with repeats.
    jitter: float = 0.0
    # The paper's form: all features, PReLU on the outputs too, mean squared error, a constant learning rate.
    # Otherwise: principal coordinates, a linear shortcut, summed squared error, a falling learning rate.
    published: bool = False


AUTOENCODERS = {
    "fast": Recipe(3, (128, 64), epochs=800, learning_rate=2e-2, decoder_hidden=(64, 256), jitter=0.02),
    # The paper gives no batch size for this one. The default takes its 99 spectra at once.
    "published": Recipe(3, (4000, 100), epochs=2200, learning_rate=1e-4, published=True),
}
VARIATIONAL_AUTOENCODERS = {
    "fast": Recipe(25, (64,), epochs=300, learning_rate=3e-2, reconstruction_weight=2000.0),
    "published": Recipe(
        25,
        (2000, 1000, 100, 50),
        epochs=4600,
        learning_rate=1e-4,
        batch_size=16,
        decoder_hidden=(100, 1000, 2000),
        reconstruction_weight=1.0,
        published=True,
    ),
}
