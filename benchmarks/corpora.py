"""The corpora of the papers, each imported as a project."""

import json
from pathlib import Path

from benchmarks.common import DATA, import_corpus, require_data
from core import api

SIDE = {
    "types": str(DATA / "side-information/entity_type/gids/type_info.json"),
    "aliases": str(DATA / "side-information/relation_alias/gids/relation_alias_from_wikidata_ppdb_extended.json"),
}
FILES = {
    "SemEval": ["semeval2010/TRAIN_FILE.TXT", "semeval2010/TEST_FILE_FULL.TXT"],
    "SemEval, parsed": ["semeval2010/parsed/train.txt", "semeval2010/parsed/test.txt"],
    "Peng": [f"peng2017/ternary/fold{number}.json" for number in range(5)],
}
DOCUMENTS = {"train": slice(350), "dev": slice(350, 400), "test": slice(400, None)}


def project_of(corpus: str, scratch: Path) -> Path:
    """A project that is already in `scratch` is used again, with the parses that it has cached."""
    require_data()
    if (folder := scratch / corpus).exists():
        return folder
    if corpus in FILES:
        api.import_files(folder, [DATA / name for name in FILES[corpus]])
    elif corpus == "FewRel":
        api.import_files(folder, DATA / "fewrel/val_wiki.json", split="train")
    elif corpus == "DocRED":
        documents = json.loads((DATA / "docred/redocred_dev_revised.json").read_bytes())
        for split, part in DOCUMENTS.items():
            (scratch / f"{split}.json").write_text(json.dumps(documents[part]))
        api.import_files(folder, [scratch / f"{split}.json" for split in DOCUMENTS])
    else:
        import_corpus(corpus, folder)
    return folder
