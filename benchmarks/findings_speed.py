"""The time and memory of one command on all of Open-i with the 14 chest findings. Run it on a quiet machine."""

import csv
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import openi
from precision import agreement
from recipe import Recipe
from transformers import pipeline

from rationale_hf.pipeline import DEFAULT_MODEL

TWO_PROCESSES = ("-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2")


def timed(command, reports, **streams):
    """The time includes starting Python and loading the models."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, **streams).pid, 0)
    seconds = time.perf_counter() - started
    assert os.waitstatus_to_exitcode(status) == 0
    peak = usage.ru_maxrss / 2**20
    return {"reports": reports, "seconds": seconds, "reports a second": reports / seconds, "peak GB": peak}


def ours(texts, output, *flags, launcher=()):
    source = output.with_suffix(".csv")
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text"], *zip(texts)])
    command = ["-m", "rationale_hf", "explain", source, "--findings", "chest", "--output", output, "--overwrite"]
    return timed([sys.executable, *launcher, *command, *flags], len(texts))


def medspacy(python, texts, job):
    terms = [term for name, finding in openi.CHEST.items() for term in (name, *finding["terms"])]
    job.write_text(json.dumps({"texts": texts, "terms": terms}))
    with job.open() as source:
        command = [python, Path(__file__).with_name("peers.py"), "medspacy"]
        return timed(command, len(texts), stdin=source, stdout=subprocess.DEVNULL)


def stock(texts):
    """One prediction for each report and finding, in batches, and not counting the start."""
    predict = pipeline("text-classification", model=DEFAULT_MODEL, dtype="float32", batch_size=len(openi.CHEST))
    pairs = [{"text": text, "text_pair": f"There is {name}."} for text in texts for name in openi.CHEST]
    predict(pairs[0])
    started = time.perf_counter()
    predict(pairs)
    return {"reports": len(texts), "reports a second": len(texts) / (time.perf_counter() - started)}


def predictions(path):
    return [json.loads(line)["predictions"] for line in path.read_text(encoding="utf-8").splitlines()]


def main():
    recipe = Recipe("findings_speed", __doc__, peers={"help": "a Python that has medspacy and negspacy"})
    texts = [text for half in openi.halves(recipe.args.data, recipe.size(None, 10)).values() for text in half.texts]
    full, fast = recipe.work / "full.jsonl", recipe.work / "fast.jsonl"
    recipe.stage("a tenth", partial(ours, texts[::10], recipe.work / "tenth.jsonl"))
    recipe.stage("all", partial(ours, texts, full))
    recipe.stage("all, fast", partial(ours, texts, fast, "--precision", "fast"))
    for precision in ("full", "fast"):
        work = partial(ours, texts, recipe.work / "two.jsonl", "--precision", precision, launcher=TWO_PROCESSES)
        recipe.stage(f"two processes, {precision}", work)
    if recipe.args.peers:
        recipe.stage("medspaCy", partial(medspacy, recipe.args.peers, texts, recipe.work / "job.json"))
    recipe.stage("stock", partial(stock, texts[::128]))
    recipe.stage("agreement", lambda: agreement(predictions(full), predictions(fast)))


if __name__ == "__main__":
    main()
