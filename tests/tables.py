"""Made-up tables whose gaps have a known answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Table:
    truth: pd.DataFrame
    given: pd.DataFrame

    @classmethod
    def punched(cls, truth, random, columns=None, share=0.15):
        gaps = {name: truth[name].mask(random.random(len(truth)) < share) for name in columns or truth}
        return cls(truth, truth.assign(**gaps))

    def error(self, filled, relative=False):
        names = self.truth.select_dtypes("number").columns
        guess, truth = (own[names].to_numpy(float)[self.given[names].isna()] for own in (filled, self.truth))
        return np.sqrt(np.mean(((guess - truth) / (truth if relative else 1)) ** 2))


def amounts(seed=0, shape=(350, 7)):
    """Log-normal over several orders of magnitude, and on logs of rank 2 within 5%."""
    random = np.random.default_rng(seed)
    turns = random.uniform(0, 1.5, shape[1])
    logs = random.standard_normal((shape[0], 2)) @ [np.cos(turns), np.sin(turns)]
    values = np.exp(5 + 2 * logs + 0.05 * random.standard_normal(shape))
    return Table.punched(pd.DataFrame(values).add_prefix("x"), random)


def members(seed=0, n=400):
    """The plan decides the fee within 0.5, and the age the rest."""
    random = np.random.default_rng(seed)
    plan, age = random.choice(["basic", "plus", "gold"], n), random.uniform(18, 80, n)
    truth = pd.DataFrame(
        {
            "name": [f"member {at}" for at in range(n)],
            "plan": plan,
            "age": age,
            "fee": pd.Series(plan).map({"basic": 12, "plus": 30, "gold": 85}) + random.normal(0, 0.5, n),
            "visits": random.poisson(age / 10) * 1.0,
            "retired": (age + random.normal(0, 3, n) > 62) * 1.0,
            "zone": np.select([age < 35, age < 60], [10.0, 20.0], 50.0),
            "pension": np.where(age > 62, random.lognormal(7, 0.3, n), 0.0),
        }
    )
    return Table.punched(truth, random, ["plan", "fee", "visits", "retired", "zone", "pension"])


def dated(values, step, start="2024-01-01"):
    table = pd.DataFrame(values).add_prefix("x")
    table.insert(0, "date", pd.date_range(start, periods=len(table), freq=step, unit="us"))
    return table


def walk(seed=0, n=800):
    """Steps of 0.1, so that a lone gap is known within 0.07."""
    random = np.random.default_rng(seed)
    return Table.punched(dated(20 + np.cumsum(random.normal(0, 0.1, n)), "D"), random, ["x0"])


def meters(seed=0, days=35, outage=slice(400, 470)):
    """A daily cycle and a quiet weekend, with noise of 1. All are off at once."""
    random, hour = np.random.default_rng(seed), np.arange(24 * days)[:, None]
    load = 60 + 15 * np.cos(2 * np.pi * hour / 24 + random.uniform(0, 1, 3)) - 10 * (hour // 24 % 7 > 4)
    truth = dated(load + random.standard_normal(load.shape), "h")
    given = truth.copy()
    given.iloc[outage, 1:] = np.nan
    return Table(truth, given)


def regions(seed=0):
    """Thirty regions that differ a thousandfold, over sixteen years, each changing by 1% a year."""
    random = np.random.default_rng(seed)
    keys = pd.MultiIndex.from_product([[f"r{at}" for at in range(30)], range(2001, 2017)], names=["region", "year"])
    logs = random.normal([12, 8], [2, 1], (30, 1, 2)) + np.cumsum(random.normal(0.01, 0.01, (30, 16, 2)), axis=1)
    truth = pd.DataFrame(np.exp(logs).reshape(-1, 2), keys, ["people", "income"]).reset_index()
    return Table.punched(truth, random, ["people", "income"])


def cinema(seed=0, n_users=300, n_films=120):
    """Ratings, and the films' genres. Each user mostly sees the films of one genre, and likes every other film more."""
    random, genres = np.random.default_rng(seed), np.arange(n_films) % 4
    users, films = np.nonzero(
        random.random((n_users, n_films)) < np.where(np.arange(n_users)[:, None] % 4 == genres, 0.5, 0.02)
    )
    stars = 2 + 1.5 * (films // 4 % 2) + (users % 4 == films % 4) + random.normal(0, 0.5, len(users))
    ratings = pd.DataFrame(
        {"user": [f"u{at}" for at in users], "film": [f"f{at}" for at in films], "rating": stars.round()}
    )
    tags = [f"{['crime', 'drama', 'war', 'western'][at % 4]}|{['cheap', 'fine'][at // 4 % 2]}" for at in range(n_films)]
    return ratings.sample(frac=1, random_state=seed, ignore_index=True), pd.DataFrame(
        {"film": [f"f{at}" for at in range(n_films)], "tags": tags}
    )
