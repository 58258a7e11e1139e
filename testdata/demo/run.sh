#!/bin/sh
# Shows one repair, then a small experiment. It uses the configured model, or else stored replies.
set -eu
harness=${1:-.build/harness}
out=${2:-.build/demo}
data=$(dirname "$(dirname "$0")")

# A real model may leave problems, which is exit status 1 and no fault of the demo.
show() {
	printf '\n$ harness %s\n' "$*"
	"$harness" "$@" || [ $? -eq 1 ]
}

# Without a sandbox the held-out tests are unmeasured, which is exit status 3, and the report says so.
compare() {
	show ab "$data/demo/experiment.yaml" --out "$out/experiment" "$@" || [ $? -eq 3 ]
}

rm -rf "$out/experiment" "$out/replies"
mkdir -p "$out"
if "$harness" doctor | grep -q '^ *set  *default '; then
	echo "Using the configured model."
	show run repair "$data/specs/hash-password.md"
	compare
else
	echo "No model is configured, so this replays a recording through the real script and instruments."
	echo "The replies are real ones, from SmolLM2-135M-Instruct."
	show run repair "$data/specs/hash-password.md" --replay "$data/recordings/hash-password.jsonl"
	printf '\nClean is not the same as working. An experiment grades the code on tests that the loop never saw:\n'
	cp -R "$data/demo/replies" "$out/replies"
	compare --replay "$out/replies"
fi
"$harness" report "$out/experiment" --format html -o "$out/report.html"
printf '\nOpen %s\n' "$out/report.html"
