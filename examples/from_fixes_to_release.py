"""From GPS fixes to a verified release, a step at a time. It writes the folder `release`.

    python examples/from_fixes_to_release.py [FIXES.csv]

Without a file it uses a synthetic city.
"""

import sys

import trajanon as ta

K = 10

trips = ta.read_trips(sys.argv[1] if len(sys.argv) > 1 else ta.synthetic_city(people=500))
print(trips, "Dropped:", trips.dropped)

# Until anonymize, everything is personal data: look at it, but do not hand it out.
print(ta.characteristic_points(trips)["kind"].value_counts().to_string())
cells = ta.tessellate(trips, max_radius=500, min_people=K)
sequences = ta.generalize(trips, cells)
print(cells, sequences)

result = ta.anonymize(sequences, k=K)
print(result)
print(result.release.flows.nlargest(5, "count").drop(columns="geometry").to_string(index=False))

result.write("release", overwrite=True)
print("Verified:", ta.verify("release").passed)
