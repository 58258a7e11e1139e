#!/bin/sh
# Serves a small open model from Hugging Face on loopback with llama.cpp.
#
#   MODEL         a repository: NAME-GGUF holding name-q8_0.gguf, or a SmolLM2 model to convert
#   PORT          the port to listen on (8080)
#   LLAMA_SERVER  the server program (llama-server on PATH)
#   HF_ENDPOINT   a mirror of Hugging Face
set -eu

defaults="Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF
Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF
HuggingFaceTB/SmolLM2-135M-Instruct"
slots=4
context=8192

here=$(dirname "$0")
port=${PORT:-8080}
server=${LLAMA_SERVER:-llama-server}
hub=${HF_ENDPOINT:-https://huggingface.co}
case $(uname) in
Darwin) cache=$HOME/Library/Caches/harness/models ;;
*) cache=${XDG_CACHE_HOME:-$HOME/.cache}/harness/models ;;
esac

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }

# download REPOSITORY FILE fails if the hub does not offer the file. Any other fault ends the
# script, so that a dropped connection never selects a weaker model.
download() {
	target=$cache/$1/$2
	[ -f "$target" ] && return
	say "Downloading $2 of $1"
	if status=$(curl --fail --location --progress-bar --connect-timeout 30 --continue-at - \
		--create-dirs --output "$target.part" --write-out '%{http_code}' "${hub%/}/$1/resolve/main/$2"); then
		mv "$target.part" "$target" || exit
		return
	fi
	case $status in
	401 | 403 | 404) say "$1 is not available (HTTP $status)"; return 1 ;;
	*) die "The download failed: run this again to resume it." ;;
	esac
}

# convert FOLDER OUTPUT keeps its Python packages away from the user's own.
convert() {
	say "Converting to GGUF"
	python3 -m venv "$cache/.venv" &&
		"$cache/.venv/bin/pip" install --quiet --requirement "$here/requirements.txt" &&
		"$cache/.venv/bin/python" "$here/convert.py" "$1" "$2.part" &&
		mv "$2.part" "$2"
}

# obtain REPOSITORY sets $weights to its Q8_0 file, and fails if the hub does not offer the model.
obtain() {
	file=$(basename "$1" -GGUF | tr '[:upper:]' '[:lower:]')-q8_0.gguf
	weights=$cache/$1/$file
	[ -f "$weights" ] && return
	case $1 in
	*-GGUF) download "$1" "$file" ;;
	*)
		for part in config.json tokenizer.json tokenizer_config.json model.safetensors; do
			download "$1" "$part" || return
		done
		convert "$cache/$1" "$weights" || die "Could not convert $1."
		;;
	esac
}

case $port in
*[!0-9]*) die "PORT must be a number, not \"$port\"." ;;
esac
case ${MODEL:-owner/name} in
*[!A-Za-z0-9._/-]* | *..* | /* | */ | */*/*) die "MODEL must be a repository, such as owner/name-GGUF." ;;
esac
command -v curl >/dev/null || die "curl not found: install it."
command -v "$server" >/dev/null || die "$server not found: install llama.cpp" \
	"(\"brew install llama.cpp\" or \"conda install -c conda-forge llama.cpp\"), or set LLAMA_SERVER to its llama-server."

model=
for candidate in ${MODEL:-$defaults}; do
	if obtain "$candidate"; then
		model=$candidate
		break
	fi
done
[ -n "$model" ] || die "No model is available: set MODEL to another repository."

say "Starting $model (Ctrl-C stops it). In another terminal:"
echo "export SECURE_HARNESS_MODEL_URL=http://127.0.0.1:$port/v1"
echo "export SECURE_HARNESS_MODEL=$model"
# llama-server divides --ctx-size among its slots.
exec "$server" --model "$weights" --alias "$model" --host 127.0.0.1 --port "$port" \
	--parallel "$slots" --ctx-size $((slots * context)) --log-verbosity 2
