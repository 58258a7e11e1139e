#!/bin/sh
# keep-replies.sh EXPERIMENT FOLDER copies a finished experiment's design and replies, which is all that a replay needs.
set -eu
mkdir -p "$2"
cp "$1/experiment.db" "$2/"
python3 - "$2/experiment.db" <<'END'
import json, os, sqlite3, sys

db = sqlite3.connect(sys.argv[1])
manifest = json.loads(db.execute("SELECT manifest FROM harness_manifest").fetchone()[0])
# A path tells of the machine that ran it, and a replay takes its suite and profiles from the experiment's file.
if os.path.isabs(manifest.get("suite_reference", "")):
    manifest["suite_reference"] = os.path.basename(manifest["suite_reference"])
for arm in manifest["arms"]:
    if "profile" in arm:
        arm["profile"]["path"] = os.path.basename(arm["profile"]["path"])
db.execute("UPDATE harness_manifest SET manifest = ?", [json.dumps(manifest, separators=(",", ":"))])
db.executescript("DELETE FROM harness_details; DELETE FROM harness_trials; DELETE FROM harness_grades; DELETE FROM river_job; VACUUM")
db.close()
END
