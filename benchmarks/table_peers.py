"""One peer at k=5, in its own environment. benchmarks/tables.py runs this."""

import json
import sys
import time
from pathlib import Path

import pandas as pd

SENSITIVE = "salary-class"


def main(name: str, table: str, hierarchies: str = "") -> dict[str, float]:
    data = pd.read_csv(table, sep="," if name == "pycanon" else ";")
    quasi = [column for column in data if column != SENSITIVE]
    if name == "pycanon":
        from pycanon import anonymity

        return {
            "k": int(anonymity.k_anonymity(data, quasi)),
            "l": int(anonymity.l_diversity(data, quasi, [SENSITIVE])),
            "t": float(anonymity.t_closeness(data, quasi, [SENSITIVE])),
        }
    if name == "anjana":
        from anjana.anonymity import k_anonymity

        files = {column: Path(hierarchies, f"{column}.csv") for column in quasi}
        trees = {c: dict(pd.read_csv(file, sep=";", header=None)) for c, file in files.items()}
        start = time.perf_counter()
        k_anonymity(data, [], quasi, 5, 5, trees)
    else:
        import anonypy

        data = data.astype({column: "category" for column in data if column != "age"})
        start = time.perf_counter()
        anonypy.Preserver(data, quasi, SENSITIVE).anonymize_k_anonymity(5)
    return {"seconds": time.perf_counter() - start}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
