"""The bodies of ops that have no CPU kernel here give the values of plain loops in numpy."""

import itertools

import numpy as np
import pytest
from bodies import floats, run, same
from onnx import helper

import opsheet


def lowered(name, feeds, outputs, attributes, opset, fixed=False, raised=None):
    domain, op = name.split(":")
    inputs = [
        helper.make_tensor_value_info(
            key, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape if fixed else [f"{key}{i}" for i in range(x.ndim)]
        )
        for key, x in feeds.items()
    ]
    names = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op, list(feeds), names, domain=domain, **attributes)
    graph = helper.make_graph([node], "g", inputs, list(map(helper.make_empty_tensor_value_info, names)))
    imports = [helper.make_opsetid("", opset), helper.make_opsetid(domain, 1)]
    return run(opsheet.lower(helper.make_model(graph, opset_imports=imports, ir_version=8), opset=raised), **feeds)


def bilinear(plane, y, x):
    corners = itertools.product(enumerate(plane), range(plane.shape[1]))
    return sum(row[j] * max(0, 1 - abs(y - i)) * max(0, 1 - abs(x - j)) for (i, row), j in corners)


def deform_conv(x, offset, mask, weight, size, stride, padding, dilation, groups, deform_groups):
    filters, per_group, kh, kw = weight.shape
    count = deform_groups * kh * kw * size[0] * size[1]
    y = np.zeros((len(x), filters, *size), np.float32)
    for n, m, row, column in np.ndindex(y.shape):
        moves = offset[n].ravel()[: 2 * count].reshape(deform_groups, kh, kw, 2, *size)
        weights = mask[n].ravel()[:count].reshape(deform_groups, kh, kw, *size)
        for c, i, j in np.ndindex(per_group, kh, kw):
            channel = m // (filters // groups) * per_group + c
            group = channel // (x.shape[1] // deform_groups)
            dy, dx = moves[group, i, j, :, row, column]
            at = row * stride[0] - padding[0] + i * dilation[0], column * stride[1] - padding[1] + j * dilation[1]
            tap = bilinear(x[n, channel], at[0] + dy, at[1] + dx) * weights[group, i, j, row, column]
            y[n, m, row, column] += weight[m, c, i, j] * tap
    return y


CONV = {"stride": [2, 1], "padding": [1, 0], "dilation": [1, 2], "groups": 2, "deform_groups": 2}


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(("domain", "given"), [("mmdeploy", (3, 4)), ("mmcv", (5, 6))])
def test_modulated_deform_conv(domain, given, fixed):
    feeds = {"x": floats(2, 4, 5, 6), "o": floats(2, 24, *given), "m": floats(2, 12, *given), "w": floats(2, 2, 3, 2)}
    expected = deform_conv(*feeds.values(), (3, 4), **CONV)
    name = f"{domain}:MMCVModulatedDeformConv2d"
    same(lowered(name, feeds, 1, CONV, 11, fixed, raised=19)[0], expected, 1e-4)
    bias = floats(2)
    same(lowered(name, feeds | {"b": bias}, 1, CONV, 19, fixed)[0], expected + bias[:, None, None], 1e-4)


@pytest.mark.parametrize(("domain", "padding"), [("mmdeploy", [1, 1, 0, 0]), ("mmcv", [1, 0])])
def test_deform_conv(domain, padding):
    x, offset, weight = floats(2, 4, 5, 6), floats(2, 24, 3, 4), floats(2, 2, 3, 2)
    feeds = {"x": x, "o": offset, "w": weight}
    (found,) = lowered(f"{domain}:MMCVDeformConv2d", feeds, 1, CONV | {"padding": padding}, 19)
    same(found, deform_conv(x, offset, np.ones_like(offset), weight, (3, 4), **CONV), 1e-4)


def ordered(box):
    return np.concatenate([np.minimum(box[:2], box[2:]), np.maximum(box[:2], box[2:])])


def corners(box, anchor, box_coding):
    if not box_coding:
        return box if anchor is None else ordered(box) + ordered(anchor)
    centre, extent = box[:2], box[2:]
    if anchor is not None:
        centre, extent = centre * anchor[2:] + anchor[:2], np.exp(extent) * anchor[2:]
    return np.concatenate([centre - extent / 2, centre + extent / 2])


def overlap(a, b):
    a, b = ordered(a), ordered(b)
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared and shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def nms(boxes, scores, anchors, settings):
    batch, n, classes = scores.shape
    most, dtype = settings["max_output_boxes"], scores.dtype
    boxes, scores = boxes.astype(np.float32), scores.astype(np.float32)
    boxes = np.broadcast_to(boxes if boxes.ndim == 4 else boxes[:, :, None], (batch, n, classes, 4))
    if settings.get("score_activation"):
        scores = 1 / (1 + np.exp(-scores))
    counts, labels = np.zeros((batch, 1), np.int32), np.zeros((batch, most), np.int32)
    found, confidence = np.zeros((batch, most, 4), dtype), np.zeros((batch, most), dtype)
    for image in range(batch):
        kept = []
        for at, label in sorted(np.ndindex(n, classes), key=lambda pair: -scores[image][pair]):
            if scores[image, at, label] < settings["score_threshold"] or label == settings.get("background_class"):
                continue
            anchor = None if anchors is None else anchors[image % len(anchors), at]
            box = corners(boxes[image, at, label], anchor, settings.get("box_coding"))
            rivals = [other for other, kind in kept if kind == label or settings.get("class_agnostic")]
            if len(kept) < most and all(overlap(box, other) < settings["iou_threshold"] for other in rivals):
                place = image, len(kept)
                found[place], confidence[place], labels[place] = box, scores[image, at, label], label
                kept.append((box, label))
        counts[image] = len(kept)
    return counts, found, confidence, labels


NMS = {"score_threshold": 0.25, "iou_threshold": 0.25, "max_output_boxes": 20}


def check_nms(boxes, scores, anchors=None, opset=13, fixed=False, **changes):
    feeds = {"boxes": boxes, "scores": scores} | ({} if anchors is None else {"anchors": anchors})
    found = lowered("trt.plugins:EfficientNMS_TRT", feeds, 4, NMS | changes, opset, fixed)
    for actual, expected in zip(found, nms(boxes, scores, anchors, NMS | changes), strict=True):
        same(actual, expected)
    return found[0].ravel().tolist()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"class_agnostic": 1, "opset": 11, "fixed": True},
        {"background_class": 0, "opset": 21, "fixed": True},
        {"score_activation": 1, "max_output_boxes": 100, "opset": 12},
        {"box_coding": 1, "max_output_boxes": 3},
        {"score_threshold": 100.0},
        {"iou_threshold": 0.0},
    ],
    ids=str,
)
def test_efficient_nms(changes):
    scores = floats(2, 15, 3)
    for boxes in (floats(2, 15, 4), floats(2, 15, 1, 4), floats(2, 15, 3, 4)):
        check_nms(boxes, scores, **changes)
    for sets in (1, 2):
        check_nms(floats(2, 15, 4), scores, floats(sets, 15, 4, seed=1), **changes)


def test_efficient_nms_at_its_edges():
    boxes, scores = np.array([[[0, 0, 2, 2], [0, 0, 2, 1], [5, 5, 6, 6]]], "f"), np.array([[[1], [0.5], [0.25]]], "f")
    for threshold in (0.5, 0.25, 0.75):  # The second box overlaps by exactly a half, and the third just passes.
        assert check_nms(boxes, scores, iou_threshold=threshold) == [2 + (threshold > 0.5)]
    assert check_nms(boxes.astype(np.float16), scores.astype(np.float16)) == [2]
    assert check_nms(boxes[:, :0], scores[:, :0]) == [0]
