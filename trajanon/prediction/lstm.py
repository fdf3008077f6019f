"""An LSTM on a person's sequence of places, after Naretto et al. (2020)."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from trajanon.core.extras import import_extra
from trajanon.core.kernels import Floats, Ints, batches
from trajanon.core.ragged import Ragged, offsets_of, positions_in

UNKNOWN = 0
"""The token of a place that the model has not seen."""
_EMBEDDING, _FIRST, _DROPOUT, _SECOND = 40, 35, 0.3, 20
# Hiding a place's name now and then teaches the model what to do with a new one.
_SHARE_HIDDEN = 0.2
_EPOCHS, _LEAST_STEPS, _BATCH, _RATE = 12, 200, 64, 0.01
_VISITS_AT_ONCE = 30_000


@dataclass(frozen=True, eq=False)
class Routes:
    """Each person's places as tokens, and for each visit the people who were at that place."""

    tokens: Ragged
    visitors: Floats

    def __len__(self) -> int:
        return len(self.tokens)

    def take(self, rows: Ints) -> "Routes":
        at = positions_in(self.tokens.offsets[rows], self.tokens.lengths[rows])
        return Routes(self.tokens.take(rows), self.visitors[at])


class Lstm:
    def __init__(self, tokens: int) -> None:
        self.torch = import_extra("torch", "deep")
        nn = self.torch.nn
        with self.torch.random.fork_rng([]):
            self.layers = nn.ModuleDict(
                {
                    "place": nn.Embedding(tokens, _EMBEDDING),
                    "rarity": nn.Linear(2, _EMBEDDING),
                    "first": nn.LSTM(_EMBEDDING, _FIRST, batch_first=True),
                    "dropout": nn.Dropout(_DROPOUT),
                    "second": nn.LSTM(_FIRST, _SECOND, batch_first=True),
                    "output": nn.Linear(_SECOND, 1),
                }
            ).eval()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], tokens: int) -> "Lstm":
        model = cls(tokens)
        model.layers.load_state_dict({n: model.torch.tensor(a) for n, a in arrays.items()})
        return model

    def arrays(self) -> dict[str, Any]:
        return {name: weights.numpy() for name, weights in self.layers.state_dict().items()}

    @classmethod
    def fit(
        cls, routes: Routes, level: Ints, tokens: int, seed: int, tell: Callable[[float], None]
    ) -> "Lstm":
        model, generator = cls(tokens), np.random.default_rng(seed)
        torch, layers = model.torch, model.layers
        steps = max(_LEAST_STEPS, _EPOCHS * math.ceil(len(routes) / _BATCH))
        with torch.random.fork_rng([]), model._on_one_thread():
            torch.manual_seed(seed)
            for name in ("rarity", "first", "second", "output"):
                layers[name].reset_parameters()
            # A place that training never meets then stays like an unknown one.
            torch.nn.init.zeros_(layers["place"].weight)
            optimizer = torch.optim.AdamW(layers.train().parameters(), _RATE)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
            for step, rows in zip(range(steps), _shuffled(len(routes), generator), strict=False):
                optimizer.zero_grad()
                is_hidden = generator.random(tokens) < _SHARE_HIDDEN
                for part, own in _alike_in_length(routes.take(rows)):
                    own.tokens.values[is_hidden[own.tokens.values]] = UNKNOWN
                    wanted = torch.tensor(level[rows[part]], dtype=torch.float32)
                    loss = torch.nn.functional.binary_cross_entropy_with_logits(
                        model._logits(own), wanted, reduction="sum"
                    )
                    (loss / len(rows)).backward()
                torch.nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                tell(step / steps)
        layers.eval()
        return model

    @contextmanager
    def _on_one_thread(self) -> Iterator[None]:
        """The layers are too small to share, and a seed then gives one result on any cores."""
        before = self.torch.get_num_threads()
        self.torch.set_num_threads(1)
        try:
            yield
        finally:
            self.torch.set_num_threads(before)

    def _logits(self, routes: Routes) -> Any:
        torch, layers, lengths = self.torch, self.layers, routes.tokens.lengths
        is_visit = np.arange(lengths.max()) < lengths[:, None]
        tokens, visitors = np.zeros(is_visit.shape, np.int64), np.ones(is_visit.shape, np.float32)
        tokens[is_visit], visitors[is_visit] = routes.tokens.values, routes.visitors
        rarity = torch.tensor(np.stack([np.log(visitors) / 2 - 2, 4 / visitors], axis=-1))
        embedded = layers["place"](torch.tensor(tokens)) + layers["rarity"](rarity)
        states = layers["second"](layers["dropout"](layers["first"](embedded)[0]))[0]
        # A risk is that of the worst moment, which the last state would have forgotten.
        highest = states.masked_fill(torch.tensor(~is_visit)[..., None], -1).amax(dim=1)
        return layers["output"](highest)[:, 0]

    def predict(self, routes: Routes) -> tuple[Ints, Floats]:
        """Each level, and the probability of the high one."""
        chance = np.empty(len(routes))
        with self.torch.no_grad(), self._on_one_thread():
            for rows, own in _alike_in_length(routes):
                chance[rows] = self._logits(own).sigmoid().numpy()
        return (chance >= 0.5).astype(np.int64), chance


def _shuffled(people: int, generator: np.random.Generator) -> Iterator[Ints]:
    while True:
        yield from np.array_split(generator.permutation(people), math.ceil(people / _BATCH))


def _alike_in_length(routes: Routes) -> Iterator[tuple[Ints, Routes]]:
    """Parts that need little padding, and fit in memory."""
    lengths = routes.tokens.lengths
    size = np.log2(lengths.clip(32) - 1).astype(int)
    for rows in (np.flatnonzero(size == each) for each in np.unique(size)):
        for part in batches(offsets_of(lengths[rows]), _VISITS_AT_ONCE):
            yield rows[part], routes.take(rows[part])
