"""Small TFLite files on both sides of a profile's limits, to hold it to its back end.

    PROBES = [
        runs(op("TANH", real(1, 8))),
        *pair("rank", op("ABS", real(2, 2, 2, 2)), op("ABS", real(2, 2, 2, 2, 2))),
        breaks("op", op("CEIL", real(1, 8))),
    ]

A back end's test saves them with `save_all`, asks its judge about all files at once, and asserts
that `disagreements` and `unprobed` are both empty.
"""

import json
import subprocess
from dataclasses import dataclass

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from onnx_support import REAXIS, TESTS
from tflite_source import CODES, OWN_KERNELS, Net, fed, save

PROFILES = TESTS.parent / "passes/profile/builtin"
# The fields of a rule that state a limit, and that limit's name in a report.
FIELDS = {
    "types": "type",
    "max_rank": "rank",
    "max_version": "version",
    "constant": "constant",
    "variable": "constant",
}
RNG = np.random.default_rng(0)


def weights(*shape):
    return np.asarray(RNG.standard_normal(shape), np.float32)


def real(*shape, **rest):
    return fed(weights(*shape), **rest)


def op(code, *inputs, version=None, **options):
    """A model of one operator. The other arguments are those of `Net.op`."""
    net = Net()
    results = net.op(code, *inputs, **options)
    if version:
        net.model.operatorCodes[-1].version = version
    return net.returning(*results) if isinstance(results, list) else net.returning(results)


@dataclass
class Probe:
    """`limit` is the one that the model's last operator breaks, if any."""

    net: Net
    limit: str | None = None

    @property
    def code(self):
        last = self.net.graph.operators[-1]
        return CODES[self.net.model.operatorCodes[last.opcodeIndex].builtinCode]


def runs(net):
    return Probe(net)


def breaks(limit, net):
    return Probe(net, limit)


def pair(limit, within, *beyond):
    return [runs(within), *(breaks(limit, net) for net in beyond)]


def save_with_shapes(net, path):
    """Back ends read the results' shapes from the file, so LiteRT works out those not given."""
    graph = net.graph
    unknown = [number for number, tensor in enumerate(graph.tensors) if not tensor.hasRank]
    if unknown:
        interpreter = Interpreter(
            str(save(net.model, path)),
            experimental_op_resolver_type=OWN_KERNELS,
            experimental_preserve_all_tensors=True,
        )
        interpreter.allocate_tensors()
        for number, data in zip(graph.inputs, net.feeds.values(), strict=True):
            interpreter.set_tensor(number, data)
        interpreter.invoke()
        shapes = {found["index"]: found["shape"] for found in interpreter.get_tensor_details()}
        for number in unknown:
            graph.tensors[number].shape = shapes[number].tolist()
            graph.tensors[number].hasRank = True
    if not net.model.signatureDefs:
        names = [[f"t{number}" for number in ports] for ports in (graph.inputs, graph.outputs)]
        net.sign("serving_default", *names)
    return save(net.model, path)


def save_all(probes, folder):
    """One path for each probe, named after its operator and limit."""
    return [
        save_with_shapes(
            probe.net,
            folder / f"{number}_{probe.code}_{(probe.limit or 'runs').replace('/', '_')}.tflite",
        )
        for number, probe in enumerate(probes)
    ]


def broken_limits(path, target):
    """The names of the limits that `reaxis check` finds broken in a file."""
    command = [REAXIS, "check", path, "--target", target, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    names = {entry["limit"] for entry in json.loads(done.stdout)["fit"]["fallbacks"]}
    assert done.returncode == bool(names), done.stderr
    return names


def disagreements(probes, paths, target, taken):
    """`taken` tells for each path whether the back end took all of it."""
    found = []
    for probe, path, is_taken in zip(probes, paths, taken, strict=True):
        limits = broken_limits(path, target)
        if is_taken != (probe.limit is None):
            found.append(f"{path.name}: the back end {'takes' if is_taken else 'refuses'} it")
        # A report leaves out what follows the slash in a limit's name.
        if (probe.limit and probe.limit.split("/")[0]) not in (limits or {None}):
            found.append(f"{path.name}: the profile finds {sorted(limits) or 'no fault'}")
    return found


def merged(base, changes):
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    fields = base | {name: merged(base.get(name), value) for name, value in changes.items()}
    return {name: value for name, value in fields.items() if value is not None}


def read_profile(name):
    profile = json.loads((PROFILES / f"{name}.json").read_text())
    return merged(read_profile(profile["extends"]), profile) if "extends" in profile else profile


def limits_of(rule):
    if isinstance(rule, bool):
        return set() if rule else {"op"}
    return {FIELDS[field] for field in FIELDS if rule.get(field) is not None} | set(
        rule.get("require", ())
    )


def unprobed(probes, target):
    """Each operator of a built-in profile that no probe runs, and each limit that none breaks.

    A limit that is stated for several operators at once needs a probe of one of them.
    """
    profile = read_profile(target)
    seen = {(probe.code, probe.limit) for probe in probes}
    rules = {tuple(key.replace(",", " ").split()): rule for key, rule in profile["ops"].items()}
    named = {code for codes in rules for code in codes}
    lacking = {code for codes, rule in rules.items() if rule is False for code in codes}
    missing = [f"{code} runs" for code in named - lacking if (code, None) not in seen]
    for codes, rule in [*rules.items(), (named, profile.get("every_op", True))]:
        missing += [
            f"{limit} of {', '.join(sorted(codes))}"
            for limit in limits_of(rule)
            if not any((code, limit) in seen for code in codes)
            and (limit == "op" or not lacking.issuperset(codes))
        ]
    return sorted(missing)
