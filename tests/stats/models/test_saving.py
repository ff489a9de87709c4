import pytest

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.models.families import FAMILIES
from lnre_spark.stats.models.fitting import fit
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.partition import fit_partition
from lnre_spark.stats.models.saving import load_model, save_model

SAMPLE = GIGP(-0.5, 0.01, 0.01).sample(10_000)


def test_loads_what_it_saved(tmp_path):
    fits = [fit(SAMPLE, name) for name in FAMILIES] + [fit(SAMPLE.cut(5), gamma=-0.5, cost="mse")]
    adjusted = [fit_partition(base, GrowthCurve([5000], [1200])) for base in (SAMPLE, fits[2])]
    for result in *fits, *(each.model for each in fits), *adjusted:
        save_model(result, tmp_path / "model.json")
        assert load_model(tmp_path / "model.json") == result


@pytest.mark.parametrize("text", ["", "[]", "7", '{"model": "zm", "params": {"alpha": 0.5}}'])
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match="no saved model"):
        load_model(tmp_path / "model.json")


def test_a_model_as_powershell_saves_it(tmp_path):
    path = tmp_path / "model.json"
    path.write_text('{"model": "gigp",\r\n"params": {"gamma": -0.5, "B": 1, "C": 2}}', "utf-16")
    assert load_model(path, encoding="utf-16") == GIGP(-0.5, 1, 2)
