"""stdout carries exactly one JSON object, so log with print(..., file=sys.stderr)."""

import json
import sys
from pathlib import Path

KEYWORDS = json.loads((Path(__file__).parent.parent / "rules" / "keywords.json").read_bytes())


def propose_moves(folder: Path):
    for source in sorted(folder.iterdir()):
        keyword = next((word for word in KEYWORDS if word in source.name.lower()), None)
        if keyword is None or source.is_symlink() or not source.is_file():
            continue
        target = folder / KEYWORDS[keyword] / source.name
        if target.exists():
            yield {"source": str(source), "action": "skipped", "reason": "target_exists"}
        else:
            yield {"source": str(source), "target": str(target)}


def run(inputs: dict) -> dict:
    folder = Path(inputs["target_dir"])
    if not folder.is_dir():
        # A failure has the same keys as a success.
        return {"status": "error", "items": [], "errors": [{"file": str(folder), "reason": "not_a_folder"}]}
    return {"status": "success", "items": list(propose_moves(folder)), "errors": []}


if __name__ == "__main__":
    print(json.dumps(run(json.load(sys.stdin.buffer))))
