"""Route-like histories: 20 to 50 visits a person, on a street grid of about 1,000 cells."""

import numpy as np
import pandas as pd

SIDE = 32


def routes(people: int, shared_by: int = 1, seed: int = 0) -> pd.DataFrame:
    """Visits as `user_id,place,time`. People head for places that thin out from the centre."""
    random = np.random.default_rng(seed)
    count = people // shared_by

    def somewhere() -> np.ndarray:
        return random.normal(SIDE / 2, SIDE / 4, (count, 2)).astype(int) % SIDE

    here, goal, steps = somewhere(), somewhere(), []
    for _ in range(50):
        steps.append(here @ [1, SIDE])
        while (arrived := (here == goal).all(axis=1)).any():
            goal[arrived] = somewhere()[arrived]
        away = goal - here
        # Every fourth street is a main road, which people follow as far as it helps.
        eastward = np.where(here[:, 1] % 4 == 0, True, here[:, 0] % 4 != 0)
        eastward = (eastward | (away[:, 1] == 0)) & (away[:, 0] != 0)
        here = here + np.sign(away) * np.column_stack([eastward, ~eastward])

    places = np.repeat(np.column_stack(steps), shared_by, axis=0)
    lengths = np.repeat(random.integers(20, 51, count), shared_by)
    person, step = np.nonzero(np.arange(50) < lengths[:, None])
    time = np.datetime64("2024-05-13T08:00:00") + step * np.timedelta64(60, "s")
    return pd.DataFrame({"user_id": person, "place": places[person, step], "time": time})
