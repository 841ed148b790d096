import errno
import io
import os
import random
import stat
import tracemalloc

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from opsheet.engine.model import file as model_module
from opsheet.engine.model import parse, weight_skipper
from opsheet.engine.model.file import read_model
from opsheet.registry.diagnostics import OpsheetError
from opsheet.registry.text.atomic_write import whole_file, write_text

TEXT = """<ir_version: 10, opset_import: ["" : 18]>
g (float[N] x) => (float[N] y) <float[1] w = {2.5}> {
  y = Mul(x, w)
}"""
UNKNOWN_FIELD = b"\xfa\x07\x03abc"


@pytest.fixture(autouse=True)
def skip_in_small_files(monkeypatch):
    monkeypatch.setattr(model_module, "PARSE_WHOLE", 0)


def weight(name, count=2000):
    return numpy_helper.from_array(np.random.default_rng(list(name.encode())).random(count, np.float32), name)


def make(nodes=(), initializers=(), **fields):
    values = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None]) for name in "xy"]
    graph = helper.make_graph(nodes, "g", values[:1], values[1:], initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10, **fields)


def weights_everywhere():
    sparse = helper.make_sparse_tensor(weight("s"), numpy_helper.from_array(np.arange(2000)), [9000])
    branch = helper.make_graph([helper.make_node("Constant", [], ["c"], value=weight("c"))], "b", [], [], [weight("i")])
    nodes = [helper.make_node("Relu", ["x" * n], ["y"]) for n in (1, 100, 119, 120, 121, 1000, 4080, 5000)]
    nodes.append(helper.make_node("Op", [], [], g=branch, gs=[branch], ts=[weight("t")], s=sparse, ss=[sparse]))
    typed = helper.make_tensor("typed", TensorProto.INT64, [5000], range(5000))
    strings = helper.make_tensor("strings", TensorProto.STRING, [100], [b"word" * 20] * 100)
    model = make(nodes, [weight("w"), weight("small", 3), typed, strings])
    model.graph.sparse_initializer.append(sparse)
    model.functions.add(name="f", node=branch.node, attribute_proto=[helper.make_attribute("a", weight("a"))])
    model.training_info.add(algorithm=branch)
    for message in (model, model.graph, model.graph.initializer[0], model.graph.node[-1]):
        message.MergeFromString(UNKNOWN_FIELD)
    return model


def save(path, proto):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(proto if isinstance(proto, bytes) else proto.SerializeToString())
    return path


def with_external(folder, location="w.bin", dims=(4,), **entries):
    tensor = TensorProto(name="w", dims=dims, data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return save(folder / "m.onnx", make([helper.make_node("Add", ["x", "w"], ["y"])], [tensor]))


def refusal(call, *args):
    with pytest.raises(OpsheetError) as caught:
        call(*args)
    return caught.value.diagnostics[0]


def test_weights_are_skipped_wherever_they_stand_and_come_back_after_edits(tmp_path):
    original = weights_everywhere()
    model = read_model(save(tmp_path / "m.onnx", original))
    assert max(tensor.ByteSize() for tensor in model_module.external_data.tensors(model.proto)) < 100
    edited, seen = model.copy(), []
    for proto in (edited, original):
        proto.graph.node.reverse()
        proto.graph.node.append(proto.graph.node[0])
        proto.graph.value_info.add(name="v" * 300)
        del proto.graph.initializer[2]
    assert model.restore(edited) == original
    assert model.write(edited, tmp_path / "m.onnx", lambda *counts: seen.append(counts)) == []
    assert onnx.load(tmp_path / "m.onnx") == original
    assert (tmp_path / "m.onnx").read_bytes().count(UNKNOWN_FIELD) == 5
    assert seen[-1] == (original.ByteSize(), original.ByteSize())
    assert os.listdir(tmp_path) == ["m.onnx"]


def test_weights_never_sit_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(model_module.external_data, "PIECE", 1 << 16)
    path = save(tmp_path / "m.onnx", make([], [weight("w", 3_000_000)]))
    tracemalloc.start()
    model = read_model(path)
    model.write(model.copy(), tmp_path / "out.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
    assert (tmp_path / "out.onnx").read_bytes() == path.read_bytes()


def test_a_proto_is_used_as_it_is():
    proto = weights_everywhere()
    model = read_model(proto)
    assert model.proto is proto and model.path is None
    assert model.copy() == proto and model.copy() is not proto


def test_array_reads_a_few_long_strings_that_were_skipped(tmp_path):
    model = read_model(save(tmp_path / "m.onnx", weights_everywhere()))
    assert model.array(model.proto.graph.initializer[3]).tolist() == ["word" * 20] * 100


@pytest.mark.parametrize(
    "fields",
    [
        {"dims": [3], "data_type": 1, "raw_data": b"1234"},
        {"dims": [3], "data_type": 7, "int64_data": [1]},
        {"dims": [-1], "data_type": 7, "int64_data": [1]},
        {"dims": [1], "data_type": 99},
        {"dims": [1], "data_type": 0},
        pytest.param({"dims": [9], "data_type": TensorProto.INT4, "raw_data": b"1"}, marks=pytest.mark.above_floors),
        {"dims": [2**40, 2**40], "data_type": 1},
    ],
)
def test_data_must_fit_its_dims(fields):
    assert refusal(read_model(make()).array, TensorProto(**fields)).code == "bad-tensor"


def nested(depth, padding):
    data = weight("w", padding).SerializeToString()
    for number in [5, *[6, 5, 1] * depth, 7]:
        data = weight_skipper.header(number, len(data)) + data
    return data + b"\x42\x02\x10\x12"


@pytest.mark.parametrize("parse_whole", [0, 1 << 30])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04....", "zip archive"),
        (b"op: Relu\n", "not an ONNX model"),
        (b"\x08\x0a", "no graph"),
        (make().SerializeToString()[:-6], "no opset"),
        (weights_everywhere().SerializeToString()[:30000], "cut short"),
        pytest.param(
            make([helper.make_node("Relu", ["abcd"], [])]).SerializeToString().replace(b"abcd", b"ab\xff\xfe"),
            "UTF-8",
            marks=pytest.mark.above_floors,
        ),
        pytest.param(nested(40, 1), "too deeply", marks=pytest.mark.above_floors),
        pytest.param(nested(2000, 2000), "too deeply", marks=pytest.mark.above_floors),
        (make([], [TensorProto(name="w", dims=[10**6, 10**6], data_type=1)]).SerializeToString(), "only 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused(tmp_path, monkeypatch, parse_whole, data, words):
    monkeypatch.setattr(model_module, "PARSE_WHOLE", parse_whole)
    found = refusal(read_model, save(tmp_path / "m.onnx", data))
    assert words in found.message
    assert found.place.file == str(tmp_path / "m.onnx")


@pytest.mark.above_floors
def test_other_sources_are_refused(tmp_path):
    assert "folder" in refusal(read_model, tmp_path).message
    assert "No such file" in refusal(read_model, tmp_path / "none.onnx").message
    assert "not bytes" in refusal(read_model, b"").message
    assert "no graph" in refusal(read_model, onnx.ModelProto()).message
    data = make([helper.make_node("Relu", ["abcd"], [])], [weight("w")]).SerializeToString()
    assert "UTF-8" in refusal(read_model, onnx.load_from_string(data.replace(b"abcd", b"ab\xff\xfe"))).message


def test_a_doc_string_may_have_any_encoding(tmp_path):
    data = make(doc_string="cafe").SerializeToString().replace(b"cafe", b"caf\xe9")
    model = read_model(save(tmp_path / "m.onnx", data))
    assert model.copy().SerializeToString() == data


def test_the_skipper_agrees_with_protobuf_on_damaged_files():
    rng, whole, read = random.Random(0), weights_everywhere().SerializeToString(), 0
    structure = [at for at in range(len(whole)) if whole[at] == 0x4A and whole[at + 1 : at + 3] == b"\xc0\x3e"]
    for _ in range(1500):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            at = rng.choice([rng.choice(structure) - rng.randint(-3, 40), rng.randrange(60), rng.randrange(len(data))])
            data[at : at + rng.choice([1, 1, 1, 1, 0, 2, 10**6])] = rng.randbytes(1)
        weights = weight_skipper.Weights()
        try:
            proto = parse.from_bytes(weight_skipper.skip_weights(io.BytesIO(data), len(data), weights))
        except OpsheetError:
            continue
        pieces = weights.splice(proto.SerializeToString())
        again = b"".join(data[p.start : p.stop] if isinstance(p, range) else p for p in pieces)
        try:
            expected = onnx.load_from_string(bytes(data))
        except model_module.DecodeError:  # The damage is within the weights, which nobody parsed.
            continue
        assert onnx.load_from_string(again).SerializeToString() == expected.SerializeToString()
        read += 1
    assert read > 100


@pytest.mark.above_floors
def test_text_is_read_and_written(tmp_path):
    model = read_model(save(tmp_path / "m.onnxtxt", TEXT.encode()))
    edited = model.copy()
    edited.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "(N + 1)//2"
    assert model.write(edited, tmp_path / "out.onnxtxt") == []
    assert read_model(tmp_path / "out.onnxtxt").proto == edited
    edited.graph.node[0].doc_string = "The text has no place for this."
    assert [note.code for note in model.write(edited, tmp_path / "out.onnxtxt")] == ["lossy-text"]


@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
@pytest.mark.parametrize("suffix", sorted(onnx.serialization.registry._extension_to_format))
@pytest.mark.above_floors
def test_each_format_is_the_one_that_onnx_means_by_its_suffix(tmp_path, suffix):
    original = onnx.parser.parse_model(TEXT)
    original.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "größe {("
    onnx.save(original, path := tmp_path / f"m{suffix}")
    model = read_model(path)
    assert model.proto == original
    assert model.write(model.copy(), output := tmp_path / f"out{suffix}") == []
    assert onnx.load(output) == original


@pytest.mark.parametrize("suffix", [".json", ".textproto"])
def test_skipped_weights_go_into_text(tmp_path, suffix):
    original = make([], [weight("w"), helper.make_tensor("odd", TensorProto.FLOAT, [3], [np.inf, -0.0, 0.1])])
    model = read_model(save(tmp_path / "m.onnx", original))
    assert model.write(model.copy(), tmp_path / f"out{suffix}") == []
    assert onnx.load(tmp_path / f"out{suffix}").SerializeToString() == original.SerializeToString()
    (edited := model.copy()).MergeFromString(UNKNOWN_FIELD)
    assert [note.code for note in model.write(edited, tmp_path / f"out{suffix}")] == ["lossy-text"]


@pytest.mark.parametrize(
    ("name", "text", "words", "line"),
    [
        ("m.json", '{\n"graph": }', "not JSON", 2),
        ("m.json", '{"op": "Relu"}', "--ops", 0),
        ("m.json", "[1]", "not an ONNX model", 0),
        ("m.json", "{}", "no graph", 0),
        ("m.json", "[" * 100_000, "not an ONNX model", 0),
        ("m.pbtxt", 'ir_version: 8\nlayer { name: "conv" }', '"layer"', 2),
        ("m.pbtxt", "graph {\n\n name: 5 }", "string", 3),
        ("m.pbtxt", "graph <" + "node < attribute < g <" * 5000, "too deeply", 0),
        ("m.pbtxt", "# nothing", "no graph", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_bad_text_is_refused_at_its_line(tmp_path, name, text, words, line):
    found = refusal(read_model, save(tmp_path / name, text.encode()))
    assert (words in found.message, found.place.line) == (True, line)


def test_a_json_file_is_replaced_only_if_it_is_a_model(tmp_path):
    model = read_model(make())
    assert refusal(model.write, model.copy(), save(tmp_path / "a.json", b'{"op": "A"}')).code == "file-exists"
    assert (tmp_path / "a.json").read_bytes() == b'{"op": "A"}'


def test_an_ort_file_is_named_for_what_it_is(tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "m.ort"), 4
    onnxruntime.InferenceSession(onnx.parser.parse_model(TEXT).SerializeToString(), options)
    assert "ONNX Runtime's own format" in refusal(read_model, tmp_path / "m.ort").message
    assert "(.ort)" in refusal(read_model, (tmp_path / "m.ort").rename(tmp_path / "m.onnx")).message
    assert "convert" in refusal(read_model(make()).write, make(), tmp_path / "out.ort").message


def test_bad_text_is_refused(tmp_path):
    path = tmp_path / "m.onnxtxt"
    place = refusal(read_model, save(path, TEXT.replace("Mul(", "Mul((").encode())).place
    assert (place.line, place.source) == (3, "  y = Mul((x, w)")
    found = refusal(read_model, save(path, TEXT.replace("y = Mul(x, w", '["größe"] y = Mul(x,\xa0w').encode()))
    assert (found.place.column, "NO-BREAK SPACE" in found.help) == (23, True)
    assert refusal(read_model, save(path, b"g (" + b"seq(" * 100_000)).code == "model-too-deep"
    assert "UTF-8" in refusal(read_model, save(path, b"\xff\xff")).message
    for number in ("1e999999", "-", "9" * 30 + "e9999"):
        assert refusal(read_model, save(path, TEXT.replace("2.5", number).encode())).code == "bad-model"
    assert refusal(read_model, save(path, TEXT.replace("[1]", f"[{'9' * 30}]").encode())).code == "bad-model"


def test_external_data_is_read_and_follows_the_output(tmp_path):
    save(tmp_path / "a/sub/w.bin", np.arange(6, dtype=np.float32).tobytes())
    model = read_model(with_external(tmp_path / "a", "sub/w.bin", offset=8, length=16))
    assert model.array(model.proto.graph.initializer[0]).tolist() == [2, 3, 4, 5]
    (tmp_path / "b").mkdir()
    for _ in range(2):
        assert model.write(model.copy(), tmp_path / "b/out.onnx") == []
    session = onnxruntime.InferenceSession(str(tmp_path / "b/out.onnx"))
    assert session.run(None, {"x": np.ones(4, np.float32)})[0].tolist() == [3, 4, 5, 6]

    save(tmp_path / "c/sub/w.bin", b"another model's")
    assert refusal(model.write, model.copy(), tmp_path / "c/out.onnx").code == "external-data-clash"
    assert refusal(model.write, model.copy(), tmp_path / "a/sub/w.bin").code == "external-data-clash"
    assert os.listdir(tmp_path / "c") == ["sub"]
    assert (tmp_path / "c/sub/w.bin").read_bytes() == b"another model's"


def test_absent_external_data_is_a_warning(tmp_path):
    model = read_model(with_external(tmp_path))
    assert model.array(model.proto.graph.initializer[0]) is None
    assert [note.code for note in model.write(model.copy(), tmp_path / "out.onnx")] == ["missing-external-data"]


@pytest.mark.parametrize("entries", [{"offset": 10**30}, {"offset": "x"}, {"length": -1}, {"length": 8}, {}])
def test_external_data_must_fit(tmp_path, entries):
    save(tmp_path / "w.bin", bytes(400))
    model = read_model(with_external(tmp_path, **entries))
    assert refusal(model.array, model.proto.graph.initializer[0]).code == "bad-tensor"


@pytest.mark.parametrize("location", ["../outside", "..\\outside", "{}/outside", "link", "up/outside", "", "a\0"])
def test_external_data_stays_in_the_folder(tmp_path, location):
    save(tmp_path / "outside", bytes(16))
    path = with_external(tmp_path / "a", location.format(tmp_path))
    (tmp_path / "a/link").symlink_to("../outside")
    (tmp_path / "a/up").symlink_to("..")
    assert refusal(read_model, path).code == "unsafe-external-data"
    tensor = onnx.load(path, load_external_data=False).graph.initializer[0]
    model = read_model(save(path, make([helper.make_node("Constant", [], ["y"], value=tensor)])))
    assert refusal(model.array, tensor).code == "unsafe-external-data"
    assert refusal(model.write, model.copy(), tmp_path / "out.onnx").code == "unsafe-external-data"


def added_weights(path):
    """As ONNX Runtime finds them."""
    return onnxruntime.InferenceSession(str(path)).run(None, {"x": np.zeros(4, np.float32)})[0].tolist()


def linked(tmp_path, store="blobs", blob="blobs/1234"):
    with_external(tmp_path / store)
    save(tmp_path / blob, np.ones(4, np.float32).tobytes())
    (tmp_path / "snapshot").mkdir(exist_ok=True)
    (tmp_path / "snapshot/model.onnx").symlink_to(f"../{store}/m.onnx")
    (tmp_path / "snapshot/w.bin").symlink_to(f"../{blob}")
    return tmp_path / "snapshot/model.onnx"


@pytest.mark.parametrize(
    "blob", ["store/1234", "store/ab/1234", "snapshot/sub/1234", "other/1234", "store2/1234", "12"]
)
def test_links_are_followed_as_far_as_onnx_runtime_follows_them(tmp_path, blob):
    path = linked(tmp_path, "store", blob)
    if blob.startswith(("store/", "snapshot/")):
        model = read_model(path)
        assert model.array(model.proto.graph.initializer[0]).tolist() == added_weights(path) == [1] * 4
    else:
        assert refusal(read_model, path).code == "unsafe-external-data"
        with pytest.raises(Exception, match="escapes"):
            added_weights(path)


@pytest.mark.parametrize(
    ("output", "notes"),
    [
        ("out.onnx", []),
        ("blobs/out.onnx", []),
        ("snapshot/out.onnx", ["copied-external-data"]),
        ("snapshot/model.onnx", ["followed-link"]),
    ],
)
def test_a_model_from_a_cache_of_links_finds_its_data_wherever_it_is_written(tmp_path, output, notes):
    path = linked(tmp_path)
    for _ in range(2):
        model = read_model(path)
        assert [note.code for note in model.write(model.copy(), tmp_path / output)] == notes
    assert added_weights(tmp_path / output) == added_weights(path) == [1] * 4


def test_external_data_does_not_go_into_a_pipe(tmp_path):
    save(tmp_path / "w.bin", bytes(16))
    model = read_model(with_external(tmp_path))
    (tmp_path / "b").mkdir()
    os.mkfifo(tmp_path / "b/pipe")
    assert "can't go along" in refusal(model.write, model.copy(), tmp_path / "b/pipe").message
    assert os.listdir(tmp_path / "b") == ["pipe"]


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_write_leaves_everything_as_it_was(tmp_path, stop):
    save(tmp_path / "a/sub/w.bin", bytes(16))
    model = read_model(with_external(tmp_path / "a", "sub/w.bin"))
    output = save(tmp_path / "b/out.onnx", b"old")

    def progress(done, total):
        if done == total:
            raise stop

    with pytest.raises(OpsheetError if isinstance(stop, OSError) else KeyboardInterrupt):
        model.write(model.copy(), output, progress)
    assert os.listdir(tmp_path / "b") == ["out.onnx"]
    assert output.read_bytes() == b"old"


@pytest.mark.parametrize(("count", "output"), [(2000, "out.onnx"), (2, "m.onnx")])
def test_a_changed_source_is_noticed(tmp_path, count, output):
    model = read_model(save(tmp_path / "m.onnx", make([], [weight("w", count)])))
    newer = save(tmp_path / "m.onnx", make([], [weight("w", count + 1)])).read_bytes()
    assert refusal(model.write, model.copy(), tmp_path / output).code == "model-changed"
    assert os.listdir(tmp_path) == ["m.onnx"]
    assert (tmp_path / "m.onnx").read_bytes() == newer


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    save(tmp_path / "real", b"old").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    assert "--force" in refusal(lambda: write_text(tmp_path / "link", "new", overwrite=False)).message
    write_text(tmp_path / "link", "néw", overwrite=True)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == "néw".encode()
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o640


def test_a_pipe_is_written_to_and_a_folder_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with whole_file(tmp_path / "pipe") as stream:
        stream.write(b"through")
    assert os.read(reader, 20) == b"through"
    os.close(reader)
    assert "name of a file" in refusal(lambda: write_text(tmp_path, "", overwrite=True)).message
    assert "folder first" in refusal(lambda: write_text(tmp_path / "no/file", "", overwrite=True)).message
