#!/bin/bash
# Mutation tests of the safety core, in a copy. Prints each change that no test noticed.
set -Eeuo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PWD/.venv/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/src" "$work/tests/facelatch"
cp -r edge/facelatch "$work/src"
cp -r tests/facelatch/core "$work/tests/facelatch"
cd "$work"
rm tests/facelatch/core/test_invariants.py # Too slow to run for every mutant.
# mutmut leaves decorated functions alone, so each property is made without a decorator.
perl -0pi -e 's/    \@property\n(    def (\w+)\(.*\n(?:        .*\n)+)/$1    $2 = property($2)\n/g' \
  src/facelatch/core/*.py
cat >setup.cfg <<'CONFIG'
[mutmut]
source_paths = src
only_mutate = src/facelatch/core/*

[tool:pytest]
pythonpath = .
addopts = --import-mode=importlib
CONFIG

mutmut run --max-children "${JOBS:-$(nproc)}" >run.log 2>&1 || { tail -n 30 run.log && exit 1; }
mutmut results --all true >results.txt
grep -v ': killed' results.txt | cut -d: -f1 | while read -r name; do
  mutmut show "$name" | grep -E '^(#|[-+] )'
done
cut -d: -f2 results.txt | sort | uniq -c
