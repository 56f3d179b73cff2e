"""Judging a range of seeds on several workers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue
from subprocess import TimeoutExpired

from .chains import Finding, chains_of, judge
from .generate import generate
from .shrink import save, shrink
from .worker import Crash, Worker


def examine(worker, program, seed, folder):
    """The findings of one seed. A graph that fails is shrunk and saved in the folder."""

    def finding_of(case, chain):
        try:
            return worker.call(judge, program, case, chain)
        except Crash:
            return Finding("crash", chain, "a runtime crashed or hung")
        except TimeoutExpired:
            return Finding("hang", chain, "reaxis did not finish")

    def shrunk(case, finding):
        def fails(part):
            found = finding_of(part, finding.chain)
            return found is not None and found.kind == finding.kind

        return shrink(case, fails)

    try:
        case = worker.call(generate, seed)
    except Crash:
        return [Finding("crash", (), "ONNX Runtime crashed on a node of the source")]
    findings = []
    for number, chain in enumerate(chains_of(seed)):
        finding = finding_of(case, chain)
        if finding and finding.kind != "limit":
            # Each try of a graph that hangs would take minutes.
            small = case if finding.kind == "hang" else shrunk(case, finding)
            if small is not case:
                finding = finding_of(small, finding.chain) or finding
            save(small, finding, folder / f"{seed}_{number}")
        if finding:
            findings.append(finding)
    return findings


def campaign(program, seeds, folder, jobs):
    """Yields each seed with its findings, in order."""
    idle = SimpleQueue()

    def work(seed):
        worker = idle.get()
        try:
            return seed, examine(worker, program, seed, folder)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(jobs):
            idle.put(stack.enter_context(closing(Worker())))
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, cancel_futures=True)
        yield from threads.map(work, seeds)
