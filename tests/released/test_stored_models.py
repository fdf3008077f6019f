"""Risk models of each format version, and in predictions.json what that version answered.

Never write these anew. city-1.model is a regressor of synthetic_city(people=60) at 1,500 m, and
newcomers.csv.gz is a day of other synthetic people. The other two learned from `planted`.
"""

import json
from pathlib import Path

import pytest

from tests.prediction.planted import planted
from trajanon import prediction
from trajanon.prediction.risk_model import FORMAT_VERSION

HERE = Path(__file__).parent
ANSWERS = json.loads((HERE / "predictions.json").read_text())


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["city", "forest", "lstm"])
def test_it_gives_the_answers_and_the_reasons_that_it_gave(kind, version):
    if kind == "lstm":
        pytest.importorskip("torch", reason="the extra deep is not installed")
    model = prediction.read_model(HERE / f"{kind}-{version}.model")
    new = HERE / "newcomers.csv.gz" if kind == "city" else planted(12, 1, "new")
    reasons = prediction.explain(model, new).values.groupby("user_id").first()
    found = prediction.apply(model, new).to_dict("list")
    found |= {"prediction": list(reasons["prediction"]), "largest_shap": list(reasons["shap"])}
    expected = ANSWERS[f"{kind}-{version}"]
    assert found == {name: pytest.approx(each, abs=1e-5) for name, each in expected.items()}
