"""Rates and times in profiles, and what the reports say of forms."""

import json
from pathlib import Path

import pytest
from onnx_support import TESTS, reaxis

HEADS = TESTS / "ir" / "forms" / "columns_as_batch.rx"
CHAIN = "graph(%x: f32[2, 8]) {\n %a = exp(%x)\n %y = sin(%a)\n return %y\n}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chain.rx").write_text(CHAIN)


def profile(path, **fields):
    Path(path).write_text(json.dumps({"version": 1} | fields))
    return path


def summary(*arguments):
    return json.loads(reaxis(*arguments, "--json"))


def estimate(target):
    return summary("check", "chain.rx", "--target", target)["fit"]["nanoseconds"]


def test_an_extending_profile_changes_one_rate():
    rule = {"price": "start + step * size(out)"}
    profile("base.json", timed=True, rates={"start": 100, "step": 2}, every_op=rule)
    assert estimate("base.json") == 2 * (100 + 2 * 16)
    profile("own.json", extends="base.json", rates={"step": 5})
    assert estimate("own.json") == 2 * (100 + 5 * 16)


def test_prices_that_are_not_measured_give_no_time():
    assert estimate(profile("own.json", every_op={"price": "100"})) is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rates": {"start": 1}, "every_op": {"price": "strat"}}, "did you mean 'start'"),
        ({"rates": {"start": "1"}}, "rates: start"),
        ({"rates": {"start": -1}}, "rates: start"),
        ({"rates": {"bytes": 1}}, "rates: bytes"),
    ],
)
def test_a_bad_rate_is_named(fields, message):
    assert message in reaxis("check", "chain.rx", "--target", profile("own.json", **fields), code=2)


def test_reports_name_the_form_and_its_gain():
    flags = [HEADS, "--dim=n=1", "--format=tflite"]
    with_forms, without = summary("explain", *flags), summary("explain", *flags, "--no-forms")
    (form,) = with_forms["forms"]
    assert (form["form"], form["op"]) == ("columns-as-batch", "matmul")
    assert form["saved_nanoseconds"] > 0
    assert with_forms["after"]["transposes"] == 0
    assert "columns-as-batch, which saves about" in reaxis("explain", *flags)

    assert without["forms"] == []
    (transpose,) = without["transposes"]
    assert transpose["nanoseconds"] > 0
    assert without["fit"]["nanoseconds"] > with_forms["fit"]["nanoseconds"]
