"""A 200 x 200 matrix of rank 5, half known, with 5% of those cells grossly wrong: python -m examples.robust"""

import numpy as np

from examples.service import array, print_table, relative_error, run, upload, with_gaps

random = np.random.default_rng(0)
truth = random.standard_normal((200, 5)) @ random.standard_normal((5, 200))
matrix = with_gaps(truth, 0.5, random)
wrong = (random.random(truth.shape) < 0.05) & ~np.isnan(matrix)
matrix_id = upload(matrix + wrong * random.choice([-1, 1], truth.shape) * random.uniform(10, 50, truth.shape))


def figures(name, loss):
    job = run("completions", matrix_id=matrix_id, solver={"name": name, "loss": loss})
    return (
        name,
        loss,
        relative_error(array(job, "fitted"), truth),
        (job["result"]["suspects"] or {"count": ""})["count"],
    )


fits = ("enm", "squared"), ("enm", "huber"), ("glrm", "huber"), ("glrm", "absolute")
print_table(["solver", "loss", "relative error", f"suspects, of {wrong.sum()} wrong"], (figures(*fit) for fit in fits))
