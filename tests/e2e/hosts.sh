#!/bin/sh
# Run the end-to-end tests against the real agent clients, on Linux:
#
#     tests/e2e/hosts.sh [FOLDER] [pytest arguments]
#
# Clients that FOLDER lacks are installed into it first. FOLDER/bin then holds a link to each.
# The tests get an empty environment, no network but loopback, and no other agent client on their PATH.
set -eu

folder=${XDG_CACHE_HOME:-$HOME/.cache}/memory-skill-test-clients
case ${1:--} in -*) ;; *) folder=$1 && shift ;; esac
mkdir -p "$folder/bin"
folder=$(cd "$folder" && pwd)
cd "$(dirname "$0")/../.."
python=$(python3 -c 'import sys, memory_skill, pytest; print(sys.executable)') ||
    { echo "Install the project first: pip install -e '.[dev]'" >&2 && exit 1; }

if [ ! -e "$folder/bin/node" ]; then
    if node -e 'process.exit(+(parseInt(process.versions.node) < 24))' 2>/dev/null; then
        ln -sf "$(node -p process.execPath)" "$folder/bin/node"
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$folder/node" --channel conda-forge nodejs=24
        ln -sf ../node/bin/node "$folder/bin/node"
    else
        echo "The clients need Node.js 24 or newer. Put it, or micromamba, on the PATH." >&2 && exit 1
    fi
fi

# NAME, PROGRAM below the client's own folder, then a command that installs into the working folder.
client() {
    name=$1 program=$2 && shift 2
    [ ! -e "$folder/bin/$name" ] || return 0
    mkdir -p "$folder/$name"
    (cd "$folder/$name" && PATH=$folder/bin:$PATH "$@")
    ln -sf "../$name/$program" "$folder/bin/$name"
}
npm="npm install --prefix . --ignore-scripts --no-audit --no-fund --save-exact"
cpu=$("$folder/bin/node" -p process.arch)
client codex node_modules/.bin/codex $npm @openai/codex@0.177.3
client gemini node_modules/.bin/gemini $npm @google/gemini-cli@0.72.0
client claude "node_modules/@anthropic-ai/claude-code-linux-$cpu/claude" $npm @anthropic-ai/claude-code@2.1.358
client opencode "node_modules/opencode-linux-$cpu/bin/opencode" $npm opencode-ai@1.19.5
client openclaw node_modules/.bin/openclaw $npm openclaw@2026.9.6
client qwen node_modules/.bin/qwen $npm @qwen-code/qwen-code@0.24.4
client copilot "node_modules/@github/copilot-linux-$cpu/copilot" $npm @github/copilot@1.0.102
client codebuddy codebuddy_agent_sdk/bin/codebuddy-headless \
    "$python" -m pip install --quiet --upgrade --no-deps --only-binary :all: --target . codebuddy-agent-sdk==0.3.274

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin" "$scratch/home"
ln -s /usr/bin/* "$scratch/bin"
ln -sf "$(dirname "$python")/memory-skill" "$folder/bin/node" "$scratch/bin"
(cd "$scratch/bin" && rm -f cbc claude codebuddy codex gemini openclaw opencode qwen copilot cursor cursor-agent agy)

[ "$(id -u)" = 0 ] || as_user=--map-root-user
unshare --net ${as_user:-} sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec env -i "$@"' sh \
    PATH="$scratch/bin" HOME="$scratch/home" LANG=C.UTF-8 MEMORY_SKILL_TEST_CLIENTS="$folder/bin" \
    "$python" -m pytest -m e2e -n0 -v -rs \
    tests/e2e/test_host*.py tests/e2e/test_workbuddy.py tests/e2e/test_open*.py "$@"
