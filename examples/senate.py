"""Parties from votes alone, made up or from an npz that holds `x` and `party`: python -m examples.senate [FILE]"""

import sys

import numpy as np

from examples.service import array, run, upload, with_gaps

if sys.argv[1:]:
    votes, party = (np.load(sys.argv[1])[name] for name in ("x", "party"))
else:
    random = np.random.default_rng(0)
    party = np.repeat(["left", "right"], 50)
    leaning = np.where(party == "left", -1, 1) + random.normal(0, 0.4, 100)
    votes = with_gaps(
        np.sign(np.outer(leaning, random.normal(size=400)) + random.normal(0.3, 0.7, (100, 400))), 0.9, random
    )

completion = run("completions", matrix_id=upload(votes))
job = run("decompositions", job_id=completion["id"], center=True, rank=2)
names, sizes = np.unique(party, return_counts=True)
first, second = names[np.argsort(-sizes)[:2]]
members = np.isin(party, [first, second])
agree = int(np.sum((array(job, "scores")[members, 0] > 0) == (party[members] == first)))
print(f"The first component explains {job['result']['explained'][0]:.0%} of the variance.")
print(f"Its sign gives the party of {max(agree, members.sum() - agree)} of {members.sum()} members.")
