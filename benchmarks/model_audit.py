"""Membership and attribute inference on real tables.

python benchmarks/model_audit.py adult.csv credit-g.arff
"""

import sys
import warnings

from harness import Targets
from sklearn.dummy import DummyClassifier

from trajanon import model_audit

ART_AUC, ART_PERCENT_FOUND = 0.66, 1.9


def main() -> int:
    warnings.simplefilter("ignore")
    targets, (adult, credit) = Targets(), sys.argv[1:]
    blind = DummyClassifier(strategy="uniform")
    for model in ("tree", "forest", blind):
        audit = model_audit.membership(adult, target="salary-class", model=model, members=3_000)
        print(model, audit.attacks.round(3).to_string(index=False), sep="\n")
        best = audit.attacks.loc[audit.attacks["auc"].idxmax()]
        if model == "forest":
            targets.at_least("AUC", best["auc"], ART_AUC)
            found = 100 * best["tpr_at_1_percent"]
            targets.at_least("Percent found at 1% false positives", found, ART_PERCENT_FOUND)
        elif model is blind:
            targets.at_most("AUC, off chance by", abs(best["auc"] - 0.5), 0.02)
    public = "Age,StatusAndSex,Job,Housing,EmploymentSince,ForeignWorker"
    print(model_audit.attribute(credit, target="Customer", public=public).round(3).to_string())
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
