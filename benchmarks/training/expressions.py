"""Train the expression network: `python expressions.py FERPLUS_FOLDER`. Half an hour on a core."""

import sys
from pathlib import Path

import crops
import ferplus
import numpy as np
import torch
from export import export
from nets import Residual, as_batch, conv, fit
from torch import nn

from kinesics.video.aligned import SIZE
from kinesics.video.frame import Square

EPOCHS = 40
EMBEDDING = 32


def build() -> nn.Sequential:
    return nn.Sequential(
        conv(1, 32, stride=2, size=4),
        conv(32, 48),
        Residual(conv(48, 48)),
        nn.MaxPool2d(2),
        conv(48, 96),
        Residual(conv(96, 96)),
        nn.MaxPool2d(2),
        conv(96, 160),
        Residual(conv(160, 160)),
        nn.AvgPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(160 * 9, EMBEDDING),
        nn.Linear(EMBEDDING, len(ferplus.VOTES)),
    )


def train(faces: ferplus.Faces) -> nn.Sequential:
    """Learn the taggers' votes, sharpened a little. The last epoch is kept, not the best."""
    rng, _ = np.random.default_rng(0), torch.manual_seed(0)
    network, squares = build(), [Square(*square) for square in faces.squares]
    votes = torch.tensor(faces.votes[:, :8] ** 1.5, dtype=torch.float32)
    votes = nn.functional.normalize(votes, p=1)

    def loss_of(rows: np.ndarray) -> torch.Tensor:
        batch = [crops.disturbed(rng, faces.images[i], squares[i]) for i in rows]
        return nn.functional.cross_entropy(network(as_batch(batch)).float(), votes[rows])

    held_out = faces.scored("PublicTest")
    clean = as_batch([crops.crop(faces.images[i], squares[i]) for i in held_out])
    for epoch in fit(network, loss_of, faces.training(), EPOCHS, rng):
        if epoch % 4 == 0:
            with torch.no_grad():
                guesses = torch.cat([network(part) for part in clean.split(256)]).argmax(1).numpy()
            accuracy = np.mean(guesses == faces.majority[held_out])
            print(f"Epoch {epoch}: validation accuracy {accuracy:.1%}", flush=True)
    return network


if __name__ == "__main__":
    torch.set_num_threads(1)
    export(train(ferplus.load(Path(sys.argv[1]))), (SIZE, SIZE, 1), "expressions", outputs=2)
