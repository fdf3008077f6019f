"""The files of the tutorial, in the current folder. No real person is in them.

python examples/tutorial_data.py
"""

import pandas as pd

import trajanon as ta

march = ta.synthetic_city(people=600, seed=1)
april = ta.synthetic_city(people=750, seed=2)
april["timestamp"] += pd.Timedelta(weeks=4)

march.to_csv("march.csv", index=False)
april.to_csv("april.csv", index=False)
ta.synthetic_districts().to_file("districts.gpkg")
ta.synthetic_streets().to_file("streets.gpkg")
print("Wrote march.csv, april.csv, districts.gpkg and streets.gpkg.")
