"""The table of jobs."""

from importlib import import_module
from typing import get_args, get_type_hints

from core.jobs.specs import Spec
from core.worker.main import MODULES


def test_every_kind_of_job_has_the_module_that_performs_it():
    assert set(MODULES) == set(get_args(Spec))
    for kind, module in MODULES.items():
        assert get_type_hints(import_module(module).perform)["job"] is kind
