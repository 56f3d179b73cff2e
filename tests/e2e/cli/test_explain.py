"""`reaxis explain`, `--json`, the report in a browser, and .dot files in Graphviz."""

import json
import os
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import onnx
import pytest
import score
from onnx_support import LAYOUTS, TESTS, judged, reaxis, saved
from selenium import webdriver
from selenium.webdriver.common.by import By

TWO_PORTS = """graph(%image: f32[1, 3, 8, 8]) {
  %a = relu(%image)
  %y = max_pool(%a) {window = [2, 2]} from {name = "stem/pool", kind = "MaxPool"}
  return %y
}"""
OVERRIDABLE = """graph(%x: f32[1, 6, 8, 4], %w: f32[1, 4, 2, 2] default f32[1, 4, 2, 2] seeded(1)) {
  %t = transpose(%x) {perm = [0, 3, 1, 2]}
  %y = conv(%t, %w)
  return %y
}"""
# Until c is known, the rows of the weights cannot be permuted to match the pool's order.
DYNAMIC = """graph(%x: f32[1, 4, 4, c]) {
  %t = transpose(%x) {perm = [0, 3, 1, 2]}
  %p = max_pool(%t) {window = [1, 1]}
  %f = reshape(%p) {shape = [1, -1]}
  %w = constant f32[32, 5] seeded(1)
  %y = matmul(%f, %w)
  return %y
}"""
MARKUP = "</script><img src=x onerror=alert(1)><!--&lt;\\N\"'$(x) {{contents}} é"


def write(folder, text):
    (folder / "model.rx").write_text(text, encoding="utf-8")
    return folder / "model.rx"


def with_names(name):
    """TWO_PORTS with `name` for its input, its pool and the pool's kind."""
    quoted = '"' + "".join(f"\\x{byte:02x}" for byte in name) + '"'
    text = TWO_PORTS.replace("%image", f"%{quoted}")
    return text.replace('"stem/pool"', quoted).replace('"MaxPool"', quoted)


def test_text_gives_reasons_flags_and_total(tmp_path):
    lines = reaxis("explain", write(tmp_path, TWO_PORTS), "--to", "NHWC").splitlines()
    assert lines[:-1] == [
        "   768 B  `a`: f32[1, 3, 8, 8] by [0, 2, 3, 1]",
        "          input `image` is fixed as NCHW;",
        "          MaxPool `stem/pool` needs NHWC",
        "",
        "   588 B  `y`: f32[1, 7, 7, 3] by [0, 3, 1, 2]",
        "          MaxPool `stem/pool` writes NHWC;",
        "          output `y` is fixed as NCHW",
        "",
        "--input-layout image=NHWC --output-layout y=NHWC saves 1.4 kB and 2 transposes",
        "--input-layout image=NHWC saves 768 B and 1 transpose",
        "--output-layout y=NHWC saves 588 B and 1 transpose",
        "",
        "source: 0 transposes, 0 B",
    ]
    assert lines[-1].startswith("in NHWC: 2 transposes, 1.4 kB (1356 bytes), optimal among ")


@pytest.mark.parametrize(
    ("text", "given", "wanted"),
    [
        (TWO_PORTS, [], "--output-layout"),
        (TWO_PORTS, ["--input-layout", "NHWC"], "--output-layout"),
        (OVERRIDABLE, [], "--freeze-initializers"),
        (DYNAMIC, ["--assume", "c=2"], "--dim"),
        (with_names(b"a=b c'd"), [], "--input-layout"),
        (with_names(b"\xff\n"), [], "--input-layout"),
    ],
    ids=["ports", "given", "initializer", "dynamic", "spaces", "bytes"],
)
def test_a_suggestion_saves_what_it_promises(tmp_path, text, given, wanted):
    command = [write(tmp_path, text), "--to", "NHWC", *given]
    found = json.loads(reaxis("explain", *command, "--json"))
    shown = [line for line in reaxis("explain", *command).splitlines() if line.startswith("--")]
    assert any(wanted in suggestion["flags"] for suggestion in found["suggestions"])
    for suggestion, line in zip(found["suggestions"], shown, strict=True):
        flags = shlex.split(line.rpartition(" saves ")[0])
        assert flags == suggestion["flags"]
        then = json.loads(reaxis("convert", *command, *flags, "-o", tmp_path / "o.rx", "--json"))
        assert {k: v - then["after"][k] for k, v in found["after"].items()} == suggestion["saved"]


def test_freezing_is_measured_on_what_the_reader_makes_of_it(tmp_path):
    """Only with constant axes is the Squeeze understood, and the layout carried through it."""
    model = saved(
        """<ir_version: 8, opset_import: ["" : 17]>
        g (float[1,6,8,4] x, int64[1] axes) => (float[6,8,4] y) <int64[1] axes = {0}> {
          t = Transpose <perm = [0,3,1,2]> (x)
          s = Squeeze (t, axes)
          y = Transpose <perm = [1,2,0]> (s)
        }""",
        tmp_path,
    )
    found = json.loads(reaxis("convert", model, "-o", model, "--json"))
    assert found["after"]["transposes"] == 2
    assert {"flags": ["--freeze-initializers"], "saved": found["after"]} in found["suggestions"]


def test_convert_says_and_writes_the_same_with_json(tmp_path):
    command = [write(tmp_path, TWO_PORTS), "--to", "NHWC"]
    told = reaxis("convert", *command, "-o", tmp_path / "a.rx", "--json")
    reaxis("convert", *command, "-o", tmp_path / "b.rx")
    assert told == reaxis("explain", *command, "--json")
    assert (tmp_path / "a.rx").read_bytes() == (tmp_path / "b.rx").read_bytes()


def test_names_survive_json_and_cannot_drive_a_terminal(tmp_path):
    model = write(tmp_path, with_names(MARKUP.encode() + b"\x1b[2J\n\xff"))
    found = json.loads(reaxis("explain", model, "--to", "NHWC", "--json"))
    assert found["transposes"][0]["demands"][0]["subject"] == f"input `{MARKUP}\x1b[2J\n\ufffd`"
    assert f"input `{MARKUP}\\x1b[2J\\x0a\\xff`" in reaxis("explain", model, "--to", "NHWC")


def test_bad_flags_lose_nothing(tmp_path):
    model = write(tmp_path, TWO_PORTS)
    assert "ends in .html" in reaxis("explain", model, "--report", model, code=2)
    assert "found 'dot'" in reaxis("explain", model, "--format", "dot", code=2)
    assert "standard output" in reaxis("convert", model, "-o", "-", "--json", code=2)
    assert "--output" in reaxis("convert", model, "-o", "", "--json", code=2)
    assert model.read_text() == TWO_PORTS


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "name", sorted(path.stem for path in (TESTS / "data" / "corpus").glob("*.skel"))
)
def test_corpus_agrees_with_the_judge(name, layout, corpus_model, tmp_path):
    source, result = corpus_model(name), tmp_path / "result.onnx"
    command = [source, "--to", layout]
    for value in onnx.load(source).graph.input:
        symbols = [dim.dim_param for dim in value.type.tensor_type.shape.dim if dim.dim_param]
        command += [f"--assume={symbol}={score.DEFAULT_DIMS[symbol]}" for symbol in symbols]
    found = json.loads(reaxis("explain", *command, "--json"))
    reaxis("convert", *command, "-o", result)
    judged(source, result, layout == "NHWC")
    # Alone, the result is not charged for the slices and concats that a form has added.
    verdict = score.score(result, None)
    assert found["after"] == {"transposes": verdict["transposes"], "bytes": verdict["moved"]}
    assert sum(transpose["bytes"] for transpose in found["transposes"]) == verdict["moved"]
    if any(d["kind"] == "search" for t in found["transposes"] for d in t["demands"]):
        # Only the parts of a form may leave a transpose without a reason.
        plain = json.loads(reaxis("explain", *command, "--json", "--no-forms"))
        assert all(d["kind"] != "search" for t in plain["transposes"] for d in t["demands"])
    for suggestion in found["suggestions"]:
        reaxis("convert", *command, *suggestion["flags"], "-o", result)
        then = score.score(result, None)
        assert suggestion["saved"] == {
            "transposes": verdict["transposes"] - then["transposes"],
            "bytes": verdict["moved"] - then["moved"],
        }
    result.unlink()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.add_argument("--headless")
    options.add_argument("--window-size=1400,900")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def open_report(browser, folder, text, *flags):
    """Returns a function that gives the text of the elements that match a selector."""
    page = folder / "report.html"
    reaxis("explain", write(folder, text), "--to", "NHWC", "--report", page, *flags)
    browser.get(page.as_uri())
    # The page's policy would log any request, as the console would any error.
    assert browser.get_log("browser") == []
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
    return lambda selector: browser.execute_script(script, selector)


@pytest.mark.browser
def test_page_shows_graphs_reasons_and_ir(browser, tmp_path):
    texts = open_report(browser, tmp_path, TWO_PORTS)
    assert texts("#before .op") == ["input", "relu", "MaxPool", "output"]
    assert texts("#after .moved .op") == ["transpose 768 B", "transpose 588 B"]
    assert texts("#legend span") == ["NCHW", "NHWC", "transpose"]
    large, small = browser.find_elements(By.CSS_SELECTOR, '#after circle[fill="var(--moved)"]')
    assert large.size["width"] > small.size["width"]
    browser.find_element(By.CLASS_NAME, "reason").click()
    assert texts(".marked .op") == ["input", "transpose 768 B", "MaxPool"]
    browser.find_element(By.ID, "show-ir").click()
    assert 'layout = "NHWC"' in browser.find_element(By.CSS_SELECTOR, "#after pre").text
    assert "transpose" not in browser.find_element(By.CSS_SELECTOR, "#before pre").text


@pytest.mark.browser
def test_page_lists_what_falls_back(browser, tmp_path):
    profile = tmp_path / "own.json"
    rule = {"require": {"never": {"that": False, "reason": MARKUP}}}
    profile.write_text(json.dumps({"version": 1, "ops": {"relu": rule}}))
    texts = open_report(browser, tmp_path, TWO_PORTS, "--target", profile)
    assert texts("#fit-summary")[0].startswith("own runs 3 of 4 operators")
    assert texts("#fallbacks li")[0].endswith(MARKUP)
    assert texts("img") == []


@pytest.mark.browser
def test_page_keeps_names_as_text(browser, tmp_path):
    texts = open_report(browser, tmp_path, with_names(MARKUP.encode() + b"\xff"))
    assert texts("img") == []
    assert texts("#before .name")[0] == texts("#before .op")[2] == MARKUP + "\\xff"
    assert f"input {MARKUP}\\xff is fixed as NCHW" in texts(".reason")[0]


@pytest.mark.browser
def test_page_stays_readable_with_1500_nodes(browser, tmp_path):
    lines = ["graph(%v0: f32[1, 3, 8, 8]) {"]
    for i in range(500):
        inner = f"opaque(%p{i}) : f32[1, 3, 8, 8]" if i % 50 == 25 else f"relu(%p{i})"
        lines.append(f"%p{i} = max_pool(%v{i}) {{window = [1, 1]}}\n%r{i} = {inner}")
        lines.append(f"%v{i + 1} = add(%r{i}, %v{i})")
    texts = open_report(browser, tmp_path, "\n".join([*lines, "return %v500 }"]))
    assert len(texts("#after .row")) < 150
    assert len(texts("#after .moved.row")) == 22
    assert len(texts("#reasons > li")) == 4

    browser.find_element(By.ID, "fold").click()
    assert len(texts("#before .row")) == 1502
    assert browser.find_element(By.CSS_SELECTOR, "#before .lanes").size["width"] < 60
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
    browser.find_elements(By.CLASS_NAME, "reason")[-1].click()
    pane = browser.find_element(By.CSS_SELECTOR, "#after .graph").rect
    row = browser.find_element(By.CSS_SELECTOR, "#after .moved.marked").rect
    assert pane["y"] <= row["y"] < pane["y"] + pane["height"]


@pytest.mark.browser
def test_graphviz_keeps_names_as_text(tmp_path):
    model = write(tmp_path, with_names(MARKUP.encode() + b"\xff"))
    reaxis("convert", model, "--to", "NHWC", "-o", tmp_path / "graph.dot")
    done = subprocess.run(["dot", "-Tsvg", tmp_path / "graph.dot"], capture_output=True, check=True)
    assert done.stderr == b""
    texts = [e.text for e in ElementTree.fromstring(done.stdout).findall(".//{*}text")]
    assert texts[:3] == ["input", MARKUP + "\\xff", "f32[1, 3, 8, 8] NCHW"]
    assert "transpose 768 B" in texts
