"""Trains autoencoders in PyTorch. Several seeds train at once, as batched matrix products."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from .network import Coder, Network
from .recipes import Recipe
from .span import Floats

# Rows have unit spread, so these are shares of it.
_NEAR = 0.02
_RIDGE = 1e-3


class _Perceptrons:
    """The trainable form of `Network`."""

    def __init__(
        self,
        sizes: tuple[int, ...],
        members: int,
        generator: torch.Generator,
        shortcut: Tensor | None,
        linear_end: bool = False,
    ) -> None:
        def uniform(inputs: int, *shape: int) -> Tensor:
            values = torch.empty(members, *shape, device=generator.device)
            return values.uniform_(-1, 1, generator=generator) / math.sqrt(inputs)

        self.weights = [uniform(inputs, inputs, outputs) for inputs, outputs in pairwise(sizes)]
        self.biases = [uniform(inputs, 1, outputs) for inputs, outputs in pairwise(sizes)]
        self.slopes = [torch.full((members,), 0.25, device=generator.device) for _ in self.weights]
        self.shortcut = None if shortcut is None else shortcut.repeat(members, 1, 1)
        if shortcut is not None:
            # Every seed starts as the same linear map, and the layers learn only what that lacks.
            self.weights[-1].zero_()
            self.biases[-1].zero_()
        if linear_end or shortcut is not None:
            self.slopes.pop()
        self.parameters = [*self.weights, *self.biases, *self.slopes]
        self.parameters += [] if self.shortcut is None else [self.shortcut]
        for parameter in self.parameters:
            parameter.requires_grad_()

    def __call__(self, rows: Tensor) -> Tensor:
        values = rows
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = torch.baddbmm(bias, values, weight)
            if layer < len(self.slopes):
                values = torch.prelu(values[None], self.slopes[layer])[0]
        return values if self.shortcut is None else torch.baddbmm(values, rows, self.shortcut)

    def arrays(self) -> Network:
        def plain(tensors: list[Tensor]) -> tuple[Floats, ...]:
            return tuple(tensor.numpy(force=True) for tensor in tensors)

        shortcut = None if self.shortcut is None else self.shortcut.numpy(force=True)
        return Network(plain(self.weights), plain(self.biases), plain(self.slopes), shortcut)


def train(rows: Floats, recipe: Recipe, seed: int, members: int = 1, device: str = "cpu") -> Coder:
    """Trains so many `members` of one `recipe` side by side, from `seed`, on PyTorch's `device`.

    Unless the recipe is the published one, `rows` are principal coordinates with unit spread.
    """
    generator = torch.Generator(device).manual_seed(seed)
    data = torch.tensor(rows, dtype=torch.float32, device=device).expand(members, -1, -1)
    encoder, decoder = _build(rows.shape[1], recipe, members, generator)
    parameters = encoder.parameters + decoder.parameters
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    counts = [torch.zeros((), device=device) for _ in parameters]
    losses = torch.zeros(recipe.epochs, device=device)
    # A single batch is the same in every epoch, and so are the distances between its rows.
    is_one_batch = len(rows) <= recipe.batch_size
    distances = _row_distances(data) if recipe.distance_weight and is_one_batch else None
    with _threads(torch.get_num_threads() if recipe.published else 1):
        for epoch in range(recipe.epochs):
            for batch in _batches(data, recipe.batch_size, generator):
                loss = _loss(batch, distances, encoder, decoder, recipe, generator)
                gradients = list(torch.autograd.grad(loss, parameters))
                # The Adam class would spend over a second importing PyTorch's compiler.
                with torch.no_grad():
                    losses[epoch] += loss * (batch.shape[1] / len(rows) / members)
                    adam(
                        parameters, gradients, means, squares, [], counts,
                        fused=True, lr=_learning_rate(recipe, epoch), beta1=0.9,
                        beta2=0.999 if recipe.published else 0.99,
                        eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
                    )  # fmt: skip
    coder = Coder(encoder.arrays(), decoder.arrays(), losses.numpy(force=True))
    if recipe.published or recipe.reconstruction_weight is not None:
        return coder
    return _solve_last_layer(coder, rows)


def _build(
    features: int, recipe: Recipe, members: int, generator: torch.Generator
) -> tuple[_Perceptrons, _Perceptrons]:
    codes = recipe.n_components
    variational = recipe.reconstruction_weight is not None
    outputs = 2 * codes if variational else codes
    into = back = None
    if not recipe.published:
        into = torch.eye(features, outputs, device=generator.device)
        into[:, codes:] = 0
        back = torch.eye(codes, features, device=generator.device)
    decoder_hidden = recipe.decoder_hidden or recipe.hidden[::-1]
    encoder = _Perceptrons(
        (features, *recipe.hidden, outputs), members, generator, into, linear_end=variational
    )
    return encoder, _Perceptrons((codes, *decoder_hidden, features), members, generator, back)


def _batches(data: Tensor, size: int, generator: torch.Generator) -> tuple[Tensor, ...]:
    if data.shape[1] <= size:
        return (data,)
    return data[:, torch.randperm(data.shape[1], generator=generator, device=data.device)].split(size, dim=1)


def _learning_rate(recipe: Recipe, epoch: int) -> float:
    if recipe.published:
        return recipe.learning_rate
    progress = (epoch + 0.5) / recipe.epochs
    return recipe.learning_rate * min(progress / 0.05, math.cos(math.pi / 2 * progress) ** 2)


def _loss(
    batch: Tensor,
    distances: Tensor | None,
    encoder: _Perceptrons,
    decoder: _Perceptrons,
    recipe: Recipe,
    generator: torch.Generator,
) -> Tensor:
    """The mean over rows, summed over members."""
    seen = batch
    if recipe.jitter:
        seen = batch + recipe.jitter * torch.randn(batch.shape, generator=generator, device=batch.device)
    codes = encoder(seen)
    penalty, weight = 0.0, 1.0
    if recipe.reconstruction_weight is not None:
        means, log_variances = codes.chunk(2, dim=2)
        deviations = (0.5 * log_variances).exp()
        codes = means + deviations * torch.randn(means.shape, generator=generator, device=means.device)
        penalty = 0.5 * (means.square() + deviations.square() - log_variances - 1).sum()
        weight = recipe.reconstruction_weight
    elif recipe.distance_weight:
        # Sammon's stress: near pairs, such as repeats, count as well as far ones.
        wanted = _row_distances(batch) if distances is None else distances
        stress = (_distances(codes) - wanted).square() / (wanted + _NEAR)
        penalty = stress.sum() * (recipe.distance_weight / batch.shape[1])
    if recipe.published:
        weight /= batch.shape[2]
    error = torch.nn.functional.mse_loss(decoder(codes), batch, reduction="sum")
    return (weight * error + penalty) / batch.shape[1]


def _row_distances(batch: Tensor) -> Tensor:
    return torch.cdist(batch[0], batch[0], compute_mode="donot_use_mm_for_euclid_dist")


def _distances(codes: Tensor) -> Tensor:
    axes = codes.mT.contiguous()
    return ((axes[..., None] - axes[..., None, :]).square().sum(dim=1) + 1e-12).sqrt()


def _solve_last_layer(coder: Coder, rows: Floats) -> Coder:
    """The output is linear in the last weights, so least squares does at once what Adam does slowly."""
    decoder = coder.decoder
    codes = coder.encoder(rows)
    features = Network(decoder.weights[:-1], decoder.biases[:-1], decoder.slopes, None)(codes)
    gram = features.mT @ features + _RIDGE * np.eye(features.shape[2])
    correction = np.linalg.solve(gram, features.mT @ (rows - decoder(codes)))
    weights = (*decoder.weights[:-1], (decoder.weights[-1] + correction).astype(np.float32))
    return replace(coder, decoder=replace(decoder, weights=weights))


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Small products are quickest on one thread, and then round alike whatever the core count."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
