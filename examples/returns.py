"""Principal components of index returns, made up or from an npz that holds `x`: python -m examples.returns [FILE]"""

import sys

import numpy as np

from examples.service import array, print_table, run, upload

if sys.argv[1:]:
    returns = np.load(sys.argv[1])["x"]
else:
    random = np.random.default_rng(0)
    market = random.normal(0, 0.01, (500, 1))
    regions = random.normal(0, 0.005, (500, 2)).repeat(4, axis=1)
    returns = market + regions + random.normal(0, 0.003, (500, 8))

job = run("decompositions", matrix_id=upload(returns), center=True, variance=0.9)
loadings, explained = array(job, "loadings").T, job["result"]["explained"]
print_table(
    ["component", "explained, %", "loadings"],
    ((k + 1, 100 * explained[k], own.round(2)) for k, own in enumerate(loadings)),
)
