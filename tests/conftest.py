import os
import shutil

import pytest
import torch
from filelock import FileLock
from hypothesis import settings
from transformers import pipeline

from rationale_hf import read_dataset
from rationale_hf_cli import main
from tests.support import planted, tiny

torch.set_num_threads(1)
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def _trained_once(factory, name, rows, **model):
    """Shared between the workers of a parallel run."""
    base = factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        return folder if (folder / "README.md").exists() else planted.train(folder, rows, **model)


@pytest.fixture(scope="session")
def classifier_folder(tmp_path_factory):
    return _trained_once(tmp_path_factory, "classifier", planted.reports(400))


@pytest.fixture(scope="session")
def tagger_folder(tmp_path_factory):
    return _trained_once(tmp_path_factory, "tagger", planted.sentences(400), labels=tiny.TAGS, tagger=True)


@pytest.fixture
def classifier(classifier_folder):
    return pipeline("evidence-extraction", model=str(classifier_folder))


@pytest.fixture
def tagger(tagger_folder):
    return pipeline("evidence-extraction", model=str(tagger_folder))


@pytest.fixture
def command(capsys):
    """Runs the command in this process; gives its status and all that it printed."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 650}) as context:
        yield context.new_page()


@pytest.fixture(scope="session")
def default_model():
    return pipeline("evidence-extraction")


@pytest.fixture(scope="session")
def nli_folder(tmp_path_factory):
    """It affirms everything, and needs no download."""
    folder = tmp_path_factory.mktemp("nli")
    tiny.extractor(tiny.nli(), shortlist=False).save_pretrained(folder)
    return folder


@pytest.fixture
def read(tmp_path):
    """Writes a file as it is given, and reads its rows."""

    def run(name, text, **settings):
        (tmp_path / name).write_bytes(text.encode())
        return read_dataset(tmp_path / name, **settings).to_list()

    return run
