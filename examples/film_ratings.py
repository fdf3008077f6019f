"""The attacks need no map: who can be found among the ratings of a film service?

The ratings are synthetic. An attacker who has seen a few of someone's public reviews knows some of
their films, and perhaps roughly when they rated them.
"""

import numpy as np
import pandas as pd

import trajanon as ta

random = np.random.default_rng(0)
member = np.repeat(np.arange(3_000), random.integers(3, 30, 3_000))
ratings = pd.DataFrame(
    {
        "member": member,
        # A few films are seen by everyone, and most by few.
        "film": random.zipf(1.5, len(member)) % 200,
        "date": pd.Timestamp("2024-01-01")
        + pd.to_timedelta(random.integers(366, size=len(member)), "D"),
    }
).drop_duplicates(["member", "film"])
visits = ta.read_visits(ratings, user_column="member", place_column="film", time_column="date")

attackers = {
    "two films": {"attack": "location", "knowledge": 2},
    "four films": {"attack": "location", "knowledge": 4},
    "two films and their months": {"attack": "visit", "time_precision": "month"},
    "two films and their days": {"attack": "visit", "time_precision": "day"},
}
for knows, options in attackers.items():
    risks = ta.assess_risk(visits, **options)
    print(f"Knowing {knows}, an attacker can single out {(risks.risk == 1).mean():.0%}.")

print("\nWhy the first members are at risk:")
print(risks.head(3).to_string(index=False))

kept = ta.mitigate(visits, max_risk=0.2, attack="location", knowledge=2)
print(f"\n{kept.people:,} of {visits.people:,} members can stay at a risk of 0.2 from two films.")
