"""`opsheet check --html`. The tests marked `host` open the page in Chromium."""

import shutil

import onnx
import pytest
from support import model, run, run_json, write

TABLE = "core: npu\ncomplete: true\nops:\n  Relu, MatMul, Concat: {T: float32}\n"
SMALL = """(float[N, 32] x) => (y) {
    [first] a = Relu(x) [join] b = Concat<axis = 0>(a, a) [odd] c = Erf(b) [last] y = MatMul(c, x) }"""
HOSTILE = [
    "</script><script>window.hacked = 1</script>",
    "\"'><img src=x onerror=window.hacked=1>",
    "<!--<script> {{ 7 * 7 }} &amp; </title></style></svg>",
]


@pytest.fixture
def page(tmp_path, capsys):
    def written(proto, *flags, name="model.onnx", table=TABLE, cores=("npu", "ort/cpu")):
        onnx.save(proto, tmp_path / name)
        ops, path = write(tmp_path / "npu.yaml", table), tmp_path / "report.html"
        status, out, _ = run(capsys, "check", tmp_path / name, "--ops", ops, "--core", *cores, "--html", path, *flags)
        assert status in (0, 1) and out.endswith(f"Wrote {path}\n")
        return path

    return written


def test_a_page_replaces_a_page_and_nothing_else(tmp_path, capsys):
    onnx.save(model("(float[2] x) => (y) { y = Relu(x) }"), source := tmp_path / "model.onnx")
    check, before = ["check", source, "--core", "ort/cpu", "--html"], source.read_bytes()
    status, _, err = run(capsys, *check, source)
    assert (status, source.read_bytes()) == (2, before) and "ends in .html" in err
    status, _, err = run(capsys, *check, tmp_path / "no" / "report.html")
    assert status == 2 and "Make its folder first" in err
    status, report = run_json(capsys, *check, old := write(tmp_path / "report.html", "old"))
    assert (status, report["placement"]) == (0, {"y": "ort/cpu"})
    assert old.read_text(encoding="utf-8").lstrip().startswith("<!DOCTYPE html>")


def test_sizes_past_a_float_are_written(page):
    sizes = ", ".join([str(2**62)] * 20)
    assert "over 999 EiB" in page(model(f"(float[{sizes}] x) => (y) {{ y = Relu(x) }}")).read_text(encoding="utf-8")


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.get(path.as_uri())

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return [" ".join(text.split()) for text in self.driver.execute_script(script, selector)]

    def listed(self):
        return self.texts("#nodes td:nth-child(4)")

    def point(self, selector, share, actions=None):
        """Moves the mouse to a share of an element's width."""
        from selenium.webdriver import ActionChains

        element = self.one(selector)
        offset = round((share - 0.5) * element.rect["width"])
        return (actions or ActionChains(self.driver, duration=0)).move_to_element_with_offset(element, offset, 0)

    def drawn(self, selector, share):
        """The colour's class at a share of the track's width, at half its height."""
        script = """const box = document.querySelector(arguments[0]).getBoundingClientRect();
            const found = document.elementFromPoint(box.x + box.width * arguments[1], box.y + box.height / 2);
            return found.tagName === 'path' ? found.closest('.c0, .c1, .c6').classList.value : null;"""
        return self.driver.execute_script(script, selector, share)


@pytest.fixture(scope="module")
def driver():
    webdriver = pytest.importorskip("selenium.webdriver")
    if (path := shutil.which("chromedriver")) is None:
        pytest.skip("needs Chromium and chromedriver")
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,1400"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(options, webdriver.ChromeService(path)) as started:
        yield started


@pytest.fixture
def browser(driver):
    """A script's error, and any try to load something, would show in the log."""
    yield Browser(driver)
    assert driver.get_log("browser") == []


@pytest.mark.host
def test_the_page_shows_the_figures_the_order_and_the_reasons(page, browser):
    browser.open(page(model(SMALL), "--dim", "N=32"))
    assert browser.texts(".figures strong") == ["100%", "3", "16 KiB", "20 KiB"]
    assert browser.texts("#peak p") == ["at odd"]
    assert browser.listed() == ["first", "join", "odd", "last"]
    assert browser.texts("#nodes td:nth-child(6)") == ["8 KiB", "16 KiB", "20 KiB", "20 KiB"]
    assert browser.texts("#nodes td:nth-child(7)") == ["", "", "npu: it does not run this op", ""]
    assert browser.texts(".cause") == ["Erf × 1 ort/cpu npu: it does not run this op"]  # noqa: RUF001
    middles = (0.125, 0.375, 0.625, 0.875)
    assert [browser.drawn(".strip", share) for share in middles] == ["c0", "c0", "c1", "c0"]
    assert [browser.drawn(".live", share) for share in middles] == [None, "c0", "c1", "c0"]
    assert [bool(browser.drawn(".marks", share)) for share in middles] == [False, False, True, False]
    browser.point(".live", 0.625).perform()
    assert "odd" in browser.one("#tip").text and "it does not run this op" in browser.one("#tip").text
    assert browser.texts("#sizes, #alert, #lower-bound") == []


@pytest.mark.host
def test_symbolic_sizes_are_drawn_at_numbers_that_the_page_names(page, browser):
    browser.open(page(model("(float[N, 2] x) => (y) { a = Relu(x) y = Erf(a) }")))
    assert "N = 128" in browser.one("#sizes").text
    assert browser.texts("#peak strong, #peak code") == ["2 KiB", "16*N"]
    assert browser.texts("#handed-over strong, #handed-over code") == ["1 KiB", "8*N"]


@pytest.mark.host
def test_what_is_unknown_gets_no_number(page, browser):
    text = "(float[2, 2] x) => (y) { a = MatMul(x, x) b = acme.Mystery(a) y = Erf(b) }"
    table = "core: npu\ncomplete: true\nops:\n  MatMul, acme:Mystery: {}\n"
    browser.open(page(model(text, imports="acme"), table=table))
    assert browser.texts("#share h2, #share p") == ["Nodes on npu", "some MACs are not known"]
    assert browser.texts("#peak strong, #peak p") == ["unknown", "as is the size of b"]
    assert browser.one("#lower-bound").is_displayed()
    assert browser.texts("#alert") == ["No core is known to take 1 node."]


@pytest.mark.host
def test_a_node_at_fault_has_its_error_beside_it(page, browser):
    browser.open(page(model("(float[2, 3] x) => (y) { y = MatMul(x, x) }")))
    assert "1 error" in browser.one("#alert").text
    assert browser.texts("#nodes td:nth-child(2)") == ["no core"]
    (reason,) = browser.texts("#nodes td:nth-child(7)")
    assert reason and reason in browser.texts("#findings")[0]


@pytest.mark.host
@pytest.mark.parametrize("nodes", ["", "y = Shape(x)"])
def test_a_model_in_which_nothing_runs(page, browser, nodes):
    browser.open(page(model(f"(float[2] x) => (x) {{ {nodes} }}")))
    assert browser.texts("#peak p") == ["no node runs"]


@pytest.mark.host
@pytest.mark.parametrize("text", HOSTILE)
def test_names_stay_text(page, browser, text):
    proto = model("(float[N] x) => (y) { a = Relu(x) b = Erf(a) y = acme.Op(b) }", imports="acme")
    relu, erf, custom = proto.graph.node
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = text
    relu.output[0] = erf.input[0] = erf.name = custom.op_type = text
    relu.name = "turned\u202e\x00"
    core, name = text.replace("'", ""), text.replace("/", "") + ".onnx"
    table = f"core: '{core}'\nsource: '{core}'\ncomplete: true\nops: {{Relu: {{}}}}\n"
    browser.open(page(proto, name=name, table=table, cores=[core, "ort/cpu"]))
    browser.point(".strip", 0.5).perform()
    assert browser.driver.execute_script("return [window.hacked, document.scripts.length]") == [None, 2]
    assert (browser.texts("img"), browser.texts("h1")) == ([], [name])
    assert browser.listed() == [r"turned\u202e\x00", text, "y"]
    for selector in ("#tip", "#sizes", "#transfers", "#findings"):
        assert text in browser.texts(selector)[0]
    assert text in browser.texts(".cause button")
    assert core in browser.texts("#cores .chip")


@pytest.mark.host
def test_one_node_in_5000_is_found(page, browser):
    ops = ["Erf" if index in (1234, 4000) else "Relu" for index in range(5000)]
    nodes = " ".join(f"t{index + 1} = {op}(t{index})" for index, op in enumerate(ops))
    browser.open(page(model(f"(float[8] t0) => (t5000) {{ {nodes} }}")))
    browser.point(".marks", 0.26).perform()
    assert "t1235" in browser.one("#tip").text
    browser.one(".cause button").click()
    assert browser.listed() == ["t1235", "t4001"]

    browser.point(".live", 0.3, browser.point(".live", 0.2).click_and_hold()).release().perform()
    assert browser.listed() == ["t1235"]
    first, last = (int(text.removeprefix("step ").replace(",", "")) for text in browser.texts("#from, #to"))
    assert (first, last) == pytest.approx((1000, 1500), abs=15)
    assert browser.drawn(".strip", (1235.5 - first) / (last + 1 - first)) == "c1"

    browser.one("#clear").click()
    browser.one("#reset").click()
    browser.one("#more").click()
    assert browser.listed() == [f"t{number}" for number in range(1, 401)]
    browser.one("#search").send_keys("T4999")
    assert browser.listed() == ["t4999"]
