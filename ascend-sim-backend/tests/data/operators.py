"""Writes operators.jsonl: calls of the aclnn operators, with the results that PyTorch gives.

    python operators.py    # needs torch

Each line is {"op", "label", "tolerance", "args"}. `op` is the C name without "aclnn". `args` are
the parameters of phase 1 in order, less the last two. Each has a "name" and one of:

    "tensor"   {"dtype", "shape", "strides", "offset", "format", "storage_len"}, and
               "storage": the whole buffer; absent for an output, which starts unwritten
               "storage_of": instead, the name of an earlier argument whose buffer this one shares
               "expected": for what the operator writes, the view's elements in row-major order
    "tensors"  a list of those
    "scalar"   {"dtype", "value"}
    "ints"     an aclIntArray
    "dtype"    an aclDataType
    "value"    a plain number or boolean, or null for an optional argument that is left out

Numbers that JSON lacks are the strings "nan", "inf" and "-inf". A float is right within
tolerance * max(1, |expected|). The results are those of an Ascend 910B.
"""

import json
import math
from pathlib import Path

import torch
import torch.nn.functional as F

DTYPES = {
    "f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "f64": torch.float64,
    "i8": torch.int8, "u8": torch.uint8, "i16": torch.int16, "i32": torch.int32, "i64": torch.int64,
    "u16": torch.uint16, "u32": torch.uint32, "u64": torch.uint64, "bool": torch.bool,
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
FLOATS = ["f32", "f16", "bf16"]
TOLERANCE = {"f64": 1e-12, "f32": 3e-6, "f16": 1e-3, "bf16": 8e-3}
IMAGE_FORMATS = {3: "NCL", 4: "NCHW", 5: "NCDHW"}
INF, NAN = math.inf, math.nan

torch.manual_seed(0)
cases = []


def rand(dtype, *shape, positive=False):
    """Values with short decimal forms, which the narrow floats hold exactly."""
    if dtype == "bool":
        return torch.randint(0, 2, shape).bool()
    if dtype not in TOLERANCE:
        return torch.randint(1 if positive or dtype[0] == "u" else -100, 100, shape).to(DTYPES[dtype])
    steps = 100 if dtype in ("f32", "f64") else 8
    values = torch.randint(1 if positive else -3 * steps, 3 * steps, shape)
    return (values.double() / steps).to(DTYPES[dtype])


def of(dtype, values):
    return torch.tensor(values, dtype=DTYPES[dtype])


def gapped(dtype, *shape):
    """A view with an offset, and gaps along its last axis."""
    return rand(dtype, *shape[:-1], 2 * shape[-1] + 1)[..., 1::2]


def flipped(dtype, *shape):
    """A view whose last two axes are swapped in memory."""
    return rand(dtype, *shape[:-2], shape[-1], shape[-2]).mT


def numbers(tensor):
    def number(value):
        if not isinstance(value, float):
            return int(value)
        if not math.isfinite(value):
            return str(value)
        spellings = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        return next(short for short in spellings if torch.tensor(short, dtype=tensor.dtype).item() == value)

    return [number(value) for value in tensor.flatten().tolist()]


class Out:
    """What the operator writes: a fresh dense tensor, or the view `into`."""

    def __init__(self, expected, into=None):
        self.expected, self.into = expected, into


class Scalar:
    def __init__(self, value, dtype="f32"):
        self.json = {"dtype": dtype, "value": numbers(of(dtype, value))[0]}


def case(op, label, tolerance=None, images=(), **args):
    owners, used = {}, set()

    def tensor(name, value):
        out = value if isinstance(value, Out) else None
        fresh = out and out.into is None
        view = torch.empty(out.expected.shape, dtype=out.expected.dtype) if fresh else out.into if out else value
        storage = torch.empty(0, dtype=view.dtype).set_(view.untyped_storage())
        described = {
            "dtype": NAMES[view.dtype], "shape": list(view.shape), "strides": list(view.stride()),
            "offset": view.storage_offset(), "format": IMAGE_FORMATS[view.dim()] if name in images else "ND",
            "storage_len": len(storage),
        }
        if not fresh and len(storage) and storage.data_ptr() in owners:
            described["storage_of"] = owners[storage.data_ptr()]
        elif not fresh:
            owners[storage.data_ptr()] = name
            described["storage"] = numbers(storage)
        if out:
            assert out.expected.shape == view.shape, (op, label)
            described["expected"] = numbers(out.expected.to(view.dtype))
            used.add(described["dtype"])
        return described

    def argument(name, value):
        if isinstance(value, (torch.Tensor, Out)):
            return {"tensor": tensor(name, value)}
        if isinstance(value, tuple):
            return {"tensors": [tensor(name, each) for each in value]}
        if isinstance(value, Scalar):
            return {"scalar": value.json}
        return {{list: "ints", str: "dtype"}.get(type(value), "value"): value}

    args = [{"name": name, **argument(name, value)} for name, value in args.items()]
    if tolerance is None:
        tolerance = max(TOLERANCE.get(dtype, 0) for dtype in used)
    cases.append({"op": op, "label": label, "tolerance": tolerance, "args": args})


def exact(function, *tensors, **options):
    """The result in f64, rounded once to the first operand's type."""
    wide = [tensor if tensor is None else tensor.double() for tensor in tensors]
    return function(*wide, **options).to(tensors[0].dtype)


def arithmetic():
    pairs = [(f"{t} broadcast, strided", gapped(t, 2, 1, 3), rand(t, 2, 1, positive=True)) for t in FLOATS + ["f64", "i32"]]
    pairs += [
        ("dense", rand("f32", 19), rand("f32", 19, positive=True)),
        ("f16 with f32", rand("f16", 3), rand("f32", 3, positive=True)),
        ("f16 with bf16", rand("f16", 3), rand("bf16", 3, positive=True)),
        ("i64 with f16", rand("i64", 3), rand("f16", 3, positive=True)),
        ("i8 with u8", rand("i8", 3), rand("u8", 3)),
        ("i8 wraps", of("i8", [127, -128, 100]), of("i8", [2, 3, 100])),
        ("rank 0", rand("f32"), rand("f32", positive=True)),
        ("empty", rand("f32", 0, 3), rand("f32", 3)),
    ]
    for label, a, b in pairs:
        alpha = Scalar(2, "f32" if torch.result_type(a, b).is_floating_point else "i64")
        case("Add", label, self=a, other=b, alpha=alpha, out=Out(a.add(b, alpha=2)))
        case("Sub", label, self=a, other=b, alpha=alpha, out=Out(a.sub(b, alpha=2)))
        case("Mul", label, self=a, other=b, out=Out(a * b))
        case("Div", label, self=a, other=b, out=Out(a / b))
    one = Scalar(1)
    a, b = of("i64", [2**60 + 1, -(2**60) - 3]), of("i64", [1, 1])
    case("Add", "i64 is exact", self=a, other=b, alpha=Scalar(1, "i64"), out=Out(a + b))
    a, b = of("bool", [0, 0, 1, 1]), of("bool", [0, 1, 0, 1])
    case("Add", "bool", self=a, other=b, alpha=Scalar(1, "i64"), out=Out(a + b))
    case("Mul", "bool", self=a, other=b, out=Out(a * b))
    a, b = of("f16", [1024, 1]), of("f16", [0.25, 2**-12])
    case("Add", "f16 sum into f32", 0, self=a, other=b, alpha=one, out=Out((a + b).float()))
    a, b = of("f32", [1, -1, 0]), of("f32", [0])
    case("Div", "by zero", self=a, other=b, out=Out(a / b))
    a, b = rand("f32", 3, 3), rand("f32", 3)
    case("Add", "strided out", self=a, other=b, alpha=one, out=Out(a + b, gapped("f32", 3, 3)))
    case("Add", "out is self", self=a, other=b, alpha=one, out=Out(a + b, a))
    case("Add", "out is other transposed", self=b, other=a.T, alpha=one, out=Out(a.T + b, a))
    case("InplaceAdd", "other is a row of self", selfRef=Out(a + a[0], a), other=a[0], alpha=one)
    for t in FLOATS + ["i32"]:
        a, b, kind = gapped(t, 2, 3), rand(t, 3), "i64" if t == "i32" else "f32"
        three, two = Scalar(3, kind), Scalar(2, kind)
        case("InplaceAdd", t, selfRef=Out(a.add(b, alpha=3), a), other=b, alpha=three)
        case("Adds", t, self=a, other=three, alpha=two, out=Out(a + 6))
        case("Muls", t, self=a, other=three, out=Out(a * 3))
    a = rand("i32", 4)
    case("Muls", "i32 by a float", self=a, other=Scalar(0.5), out=Out(a * 0.5))


def activations():
    gelu_tanh = lambda x: F.gelu(x, approximate="tanh")
    functions = {"Neg": torch.neg, "Relu": F.relu, "Tanh": torch.tanh, "Sin": torch.sin, "Cos": torch.cos, "Silu": F.silu, "Gelu": gelu_tanh}
    inputs = [(t, gapped(t, 2, 4)) for t in FLOATS]
    inputs += [("dense", rand("f32", 19)), ("extremes", of("f32", [0, 1e-5, -9, 30, -100, 1e4, NAN]))]
    for label, x in inputs:
        for op, function in functions.items():
            case(op, label, self=x, out=Out(exact(function, x)))
        case("GeluV2", f"{label} erf", x=x, approximate=0, y=Out(exact(F.gelu, x)))
        case("GeluV2", f"{label} tanh", x=x, approximate=1, y=Out(exact(gelu_tanh, x)))
    for op, dtype in [("Neg", "i32"), ("Neg", "f64"), ("Relu", "i64"), ("Relu", "i8"), ("Tanh", "i32"), ("Sin", "i64"), ("Cos", "f64")]:
        x = rand(dtype, 4)
        case(op, dtype, self=x, out=Out(functions[op](x)))


def products():
    def product(op, label, a, b, into=None):
        case(op, label, self=a, mat2=b, out=Out(exact(torch.matmul, a, b), into), cubeMathType=0)

    for t in FLOATS:
        product("Matmul", f"{t} broadcast, strided", gapped(t, 2, 1, 2, 3), flipped(t, 2, 3, 2))
        product("Mm", f"{t} transposed weight", rand(t, 2, 5), flipped(t, 5, 3))
        product("BatchMatMul", t, flipped(t, 2, 2, 3), rand(t, 2, 3, 2))
        c, a, b = rand(t, 3), rand(t, 2, 4), flipped(t, 4, 3)
        out = Out(exact(torch.addmm, c, a, b, beta=0.5, alpha=2))
        case("Addmm", t, self=c, mat1=a, mat2=b, beta=Scalar(0.5), alpha=Scalar(2), out=out, cubeMathType=0)
    shapes = {
        "dot": ([4], [4]), "row": ([3], [2, 3, 2]), "column": ([2, 2, 3], [3]),
        "shared right": ([2, 2, 3], [3, 2]), "no depth": ([2, 0], [0, 3]), "empty": ([0, 2], [2, 3]),
    }
    for label, (a, b) in shapes.items():
        product("Matmul", label, rand("f32", *a), rand("f32", *b))
    product("BatchMatMul", "batch of one", rand("f32", 1, 2, 3), rand("f32", 2, 3, 2))
    a, b = rand("f32", 3, 3), rand("f32", 3, 3)
    product("Mm", "out is self", a, b, a)
    product("Mm", "strided out", a, b, gapped("f32", 3, 3))
    for label, c, beta in [("column addend", rand("f32", 3, 1), 1), ("beta 0 hides NaN", of("f32", [NAN]), 0)]:
        out = Out(exact(torch.addmm, c, a, b, beta=beta))
        case("Addmm", label, self=c, mat1=a, mat2=b, beta=Scalar(beta), alpha=Scalar(1), out=out, cubeMathType=0)
    hf32 = lambda x: ((x.view(torch.int32) + 0x800) & ~0xFFF).view(torch.float32)
    for mode in (1, 3):
        case("Mm", f"HF32 by mode {mode}", self=a, mat2=b, out=Out(exact(torch.mm, hf32(a), hf32(b))), cubeMathType=mode)
    case("Mm", "f32 in f16", self=a, mat2=b, out=Out(exact(torch.mm, a.half(), b.half()).float()), cubeMathType=2)


def normalisations():
    for t, dim in [(t, dim) for t in FLOATS + ["f64"] for dim in (-1, 0)]:
        x = gapped(t, 2, 2, 3)
        case("Softmax", f"{t} axis {dim}", self=x, dim=dim, out=Out(exact(torch.softmax, x, dim=dim)))
    x = of("f32", [[1000, 999, -INF], [-INF, -INF, -INF], [-1e30, 0, -3e38]])
    case("Softmax", "masked", self=x, dim=1, out=Out(x.softmax(1)))
    x = rand("f32", 1, 37)
    case("Softmax", "out is self", self=x, dim=-1, out=Out(x.softmax(-1), x))

    def layer_norm(label, x, shape, weight, bias, statistics):
        out, mean, rstd = torch.native_layer_norm(x.double(), shape, *(p if p is None else p.double() for p in (weight, bias)), 1e-5)
        mean, rstd = (Out(each.float()) if statistics else None for each in (mean, rstd))
        case("LayerNorm", label, input=x, normalizedShape=shape, weight=weight, bias=bias, eps=1e-5, out=Out(out.to(x.dtype)), meanOut=mean, rstdOut=rstd)

    def rms_norm(label, x, gamma):
        rstd = (x.double().square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + 1e-5).rsqrt()
        case("RmsNorm", label, x=x, gamma=gamma, epsilon=1e-5, yOut=Out((x * rstd * gamma).to(x.dtype)), rstdOut=Out(rstd.float()))

    def batch_norm(label, x, training):
        t = NAMES[x.dtype]
        weight, bias, mean, var = rand(t, 2), rand(t, 2), rand(t, 2), rand(t, 2, positive=True)
        new_mean, new_var, wide = mean.double(), var.double(), x.double()
        out = F.batch_norm(wide, new_mean, new_var, weight.double(), bias.double(), training, 0.1, 1e-5)
        saved = [Out(each.float()) if training else None for each in torch.var_mean(wide, (0, 2, 3), correction=0)]
        if training:
            mean, var = Out(new_mean, mean), Out(new_var, var)
        case("BatchNorm", label, images=("input", "output"), input=x, weight=weight, bias=bias, runningMean=mean, runningVar=var,
             training=training, momentum=0.1, eps=1e-5, output=Out(out.to(x.dtype)), saveMean=saved[1], saveInvstd=saved[0])

    for t in FLOATS:
        layer_norm(t, gapped(t, 2, 5), [5], rand(t, 5), rand(t, 5), False)
        rms_norm(t, flipped(t, 2, 16), rand(t, 16))
        batch_norm(t, flipped(t, 2, 2, 2, 2), False)
    layer_norm("two axes, statistics", flipped("f32", 2, 2, 3), [2, 3], None, None, True)
    layer_norm("f32 parameters", rand("f16", 1, 35), [35], rand("f32", 35), rand("f32", 35), False)
    rms_norm("two axes", rand("f32", 2, 2, 8), rand("f32", 2, 8))
    batch_norm("training", rand("f32", 2, 2, 2, 2), True)


def reductions():
    for t, dims, keep in [(t, *how) for t in FLOATS + ["f64"] for how in [([-1], False), ([0, 1], True)]] + [("f32", [], False), ("f32", [0, 2], False)]:
        x, label = gapped(t, 2, 2, 3), f"{t} over {dims}"
        case("ReduceSum", label, self=x, dims=dims, keepDims=keep, dtype=t, out=Out(exact(torch.sum, x, dim=dims, keepdim=keep)))
        case("Mean", label, self=x, dim=dims, keepDim=keep, dtype=t, out=Out(exact(torch.mean, x, dim=dims, keepdim=keep)))
    for t, result in [("i32", "i32"), ("bool", "i64"), ("f16", "f32")]:
        x = rand(t, 2, 5)
        case("ReduceSum", f"{t} as {result}", self=x, dims=[1], keepDims=False, dtype=result, out=Out(x.sum(1, dtype=DTYPES[result])))
    x = rand("i32", 2, 5)
    case("Mean", "i32 as f32", self=x, dim=[1], keepDim=False, dtype="f32", out=Out(x.float().mean(1)))
    x = rand("f32", 2, 0)
    case("ReduceSum", "of nothing", self=x, dims=[1], keepDims=False, dtype="f32", out=Out(x.sum(1)))
    case("Mean", "of nothing", self=x, dim=[1], keepDim=False, dtype="f32", out=Out(x.mean(1)))
    for t, dim in [("f32", -1), ("f32", 0), ("f16", 1), ("bf16", 1), ("i64", 0)]:
        x = gapped(t, 3, 4)
        case("ArgMax", f"{t} axis {dim}", self=x, dim=dim, keepdim=False, out=Out(x.argmax(dim)))
    x = of("f32", [[1, 5, 5], [2, NAN, 9], [-INF, -INF, -INF]])
    case("ArgMax", "ties and NaN into i32", self=x, dim=1, keepdim=True, out=Out(x.argmax(1, keepdim=True).int()))


def movement():
    names = list(DTYPES)
    for source, target in list(zip(names, names[1:] + names[:1])) + [("f16", "f32"), ("f32", "bf16"), ("i64", "f32"), ("f32", "bool")]:
        x = gapped(source, 4)
        case("Cast", f"{source} to {target}", 0, self=x, dtype=target, out=Out(x.to(DTYPES[target])))
    x = of("f32", [65519, 65520, -1e9, 1e-7, NAN, 2049])
    case("Cast", "f16 rounding and overflow", 0, self=x, dtype="f16", out=Out(x.half()))
    x = of("f32", [NAN, -1.9, 2.9])
    case("Cast", "NaN to integer", self=x, dtype="i32", out=Out(x.nan_to_num(0).int()))
    x = of("u64", [2**63 + 2**40])
    case("Cast", "large u64", 0, self=x, dtype="f32", out=Out(x.float()))
    for t in FLOATS + ["i64", "bool"]:
        x, row, picks = gapped(t, 3, 2), rand(t, 2), of("i64", [[2, 0], [2, 1]])
        case("Embedding", t, 0, weight=x, indices=picks.T, out=Out(x[picks.T]))
        case("IndexSelect", t, 0, self=x, dim=-1, index=of("i32", [1, 1, 0]), out=Out(x[:, [1, 1, 0]]))
        case("Cat", t, 0, tensors=(x, column := rand(t, 3, 1)), dim=-1, out=Out(torch.cat((x, column), -1)))
        case("InplaceCopy", f"{t} broadcast, strided", 0, selfRef=Out(row.expand(3, 2), x), src=row)
        case("InplaceFillScalar", t, 0, selfRef=Out(torch.full_like(x, 3), x), value=Scalar(3))
        mask = of("bool", [[1], [0], [1]])
        case("InplaceMaskedFillScalar", t, 0, selfRef=Out(x.masked_fill(mask, 0), x), mask=mask, value=Scalar(0))
        x = rand(t, 2, 3, 2)
        case("Permute", t, 0, self=x, dims=[-1, 0, 1], out=Out(x.permute(2, 0, 1)))
    x = rand("f32", 2, 3, 2)
    case("IndexSelect", "middle axis, rank-0 index", 0, self=x, dim=1, index=of("i64", 2), out=Out(x[:, [2]]))
    parts = (rand("f16", 1, 2), rand("f32", 0, 2), rand("i32", 2, 2))
    case("Cat", "promoted", 0, tensors=parts, dim=0, out=Out(torch.cat(parts)))
    x = rand("f32", 6)
    case("InplaceCopy", "overlapping", 0, selfRef=Out(x[:4], x[2:]), src=x[:4])
    case("InplaceCopy", "converting", 0, selfRef=Out(x, rand("f16", 6)), src=x)
    mask = rand("bool", 6)
    case("InplaceMaskedFillScalar", "-inf", 0, selfRef=Out(x.masked_fill(mask, -INF), x), mask=mask, value=Scalar(-INF))


def images():
    def convolution(label, x, weight, bias, stride, padding, dilation, groups=1, extra=None):
        axes = x.dim() - 2
        padded, symmetric = (F.pad(x, padding[2:] + padding[:2]), [0, 0]) if len(padding) == 4 else (x, padding)
        options = dict(stride=stride, dilation=dilation, transposed=extra is not None, output_padding=extra or [0] * axes, groups=groups)
        out = exact(torch.convolution, padded, weight, bias, padding=symmetric, **options)
        case("Convolution", label, 1e-5 if x.dtype == torch.float32 else None, ("input", "weight", "output"),
             input=x, weight=weight, bias=bias, stride=stride, padding=padding, dilation=dilation, transposed=extra is not None,
             outputPadding=options["output_padding"], groups=groups, output=Out(out), cubeMathType=0)

    def max_pool(label, x, kernel, strides, pads, ceil=0):
        top, left, bottom, right = ((pads or [0]) * 4)[:4]
        if (top, left) == (bottom, right):
            out = F.max_pool2d(x.float(), kernel, strides or 1, (top, left), ceil_mode=bool(ceil))
        else:
            out = F.max_pool2d(F.pad(x.float(), (left, right, top, bottom), value=-INF), kernel, strides or 1)
        case("MaxPool", label, 0, ("self", "out"), self=x, kernelShape=kernel, strides=strides, autoPad=0, pads=pads, dilations=[1], ceilMode=ceil, out=Out(out.to(x.dtype)))

    for t in FLOATS:
        convolution(t, flipped(t, 2, 2, 3, 4), rand(t, 2, 2, 2, 2), rand(t, 2), [1, 2], [1, 0], [1, 1])
        x = flipped(t, 1, 2, 5, 3)
        case("AdaptiveAvgPool2d", t, images=("self", "out"), self=x, outputSize=[3, 2], out=Out(exact(F.adaptive_avg_pool2d, x, output_size=(3, 2))))
    f32 = lambda *shape: rand("f32", *shape)
    convolution("groups, dilation, uneven padding", f32(1, 4, 3, 3), f32(2, 2, 2, 2), None, [1, 1], [1, 0, 0, 2], [2, 1], groups=2)
    convolution("transposed", f32(1, 4, 2, 2), f32(4, 1, 2, 3), f32(2), [2, 1], [0, 1], [1, 2], groups=2, extra=[1, 0])
    convolution("one axis", f32(2, 2, 5), f32(3, 2, 3), f32(3), [2], [1], [1])
    convolution("three axes", f32(1, 1, 3, 2, 3), f32(2, 1, 2, 2, 2), None, [1, 1, 2], [0, 1, 0], [1, 1, 1])
    x = f32(2, 3, 3)
    case("AdaptiveAvgPool2d", "global, rank 3", images=("self", "out"), self=x, outputSize=[1, 1], out=Out(x.mean((1, 2), keepdim=True)))
    for t in ("f32", "f16"):
        max_pool(t, flipped(t, 1, 2, 4, 5), [3], [2], [1])
    max_pool("no strides mean 1", f32(1, 3, 4), [2, 3], [], [])
    max_pool("uneven pads", f32(1, 1, 3, 3), [2], [1, 2], [1, 0, 0, 1])
    max_pool("ceil mode", f32(1, 1, 5, 4), [2], [2], [1, 0], ceil=1)
    max_pool("ceil mode adds a window", f32(1, 1, 5, 4), [2], [2], [], ceil=1)


for family in (arithmetic, activations, products, normalisations, reductions, movement, images):
    family()
lines = (json.dumps(each, separators=(",", ":")) + "\n" for each in cases)
Path(__file__).with_suffix(".jsonl").write_text("".join(lines))
