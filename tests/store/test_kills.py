import shutil

import pytest

from benchmarks.kills import SCENES, Harness, faults_of, state_of
from tests.helpers import births, import_records


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return Harness(tmp_path_factory.mktemp("kills"))


@pytest.mark.parametrize("scene", SCENES, ids=str)
def test_a_kill_loses_nothing_and_leaves_no_worker(harness, scene):
    assert [
        faults for _, _, faults in harness.kills([scene] * (1 if scene.activity == "train" else 2), 7) if faults
    ] == []


def test_the_harness_notices_a_loss_and_a_half_done_import(harness, folder):
    ends = [state_of(shutil.copytree(harness.start, folder))]
    assert faults_of(folder, {}, ends) == []
    assert "an acknowledged decision was lost" in faults_of(folder, {"never stored": []}, ends)
    import_records(folder, births(2))
    assert faults_of(folder, {}, ends) == ["the activity was left half done"]
