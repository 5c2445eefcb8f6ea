import os

import pytest

from tests.support.environments import environment


@pytest.fixture(scope="session")
def flair_python(tmp_path_factory):
    return os.environ.get("FLAIR_PYTHON") or environment(tmp_path_factory.mktemp("flair"), "flair==0.15.1") / "python"
