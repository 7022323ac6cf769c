"""Run a `newskg train` command, and stop it after its first batches: what is left is preparation.

python -m benchmarks.first_batches --workspace FOLDER train MODEL --log NAME
"""

import sys
from itertools import count

from newskg.cli import main
from recommend.neural.batches import Batch
from recommend.neural.training_loop import Trainer

BATCHES = 3

if __name__ == "__main__":
    step, taken = Trainer.step, count(1)

    def step_or_stop(trainer: Trainer, batch: Batch) -> None:
        step(trainer, batch)
        if next(taken) == BATCHES:
            sys.exit()

    Trainer.step = step_or_stop  # type: ignore[method-assign, assignment]
    main()
