"""Find a governor's medical record with a list of voters, and then make that impossible."""

import pandas as pd

from trajanon import tabular

records = pd.DataFrame(
    {
        "sex": ["F", "F", "M", "M", "F", "M"],
        "born": [1961, 1964, 1951, 1954, 1963, 1952],
        "zip": ["02141", "02149", "02138", "02139", "02142", "02135"],
        "illness": ["asthma", "gout", "angina", "migraine", "sprain", "flu"],
    }
)
voters = pd.DataFrame({"name": ["the governor"], "sex": "M", "born": 1951, "zip": "02138"})
known = ["sex", "born", "zip"]

result = tabular.anonymize(records, k=3, quasi=known, sensitive="illness", l_diversity=3)
print(result.table, end="\n\n")
for when, table in (("Before", records), ("After", result.table)):
    found = tabular.link(table, voters, quasi=known, sensitive="illness", identifiers="name")
    print(when, found[["name", "matches", "illness"]], sep="\n")
