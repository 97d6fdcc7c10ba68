#!/usr/bin/env bash
# The slow tests of projects and of set-ups. Each works on its own clone of the last commit.
#     tests/projects.sh [standalone] [migration] [in-tree] [offline] [install] [sm_61]      (default: all)
# SAMPLES="scan nbody" limits the first two to those. sm_61 needs a CUDA 12 `ptxas` on the PATH, or named by PTXAS.
set -euo pipefail
origin=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
export CUDA_SAMPLES_DEVICE=cpu
unset CARGO_TARGET_DIR

clone() { git clone --quiet "$origin" "$work/$1" && cd "$work/$1"; }
passes() { "$@" | grep 'Result = PASS'; }

# From every sample, out of a read-only checkout that is then deleted, with one target folder.
standalone() {
    clone shared
    chmod -R a-w .
    export CARGO_TARGET_DIR=$work/target
    for sample in ${SAMPLES:-samples/[0-9]_*/*}; do
        cargo xtask new "my_${sample##*/}" --from "${sample##*/}" --out "$work/mes projets/${sample##*/}"
    done
    test -z "$(git status --porcelain --ignored)"
    cd "$work" && chmod -R u+w shared && rm -rf shared
    for project in "$work/mes projets"/*; do
        cd "$project"
        if grep -q is_waived tests/emulated.rs; then
            cargo run --quiet --release --locked || test $? = 2
        else
            passes cargo run --quiet --release --locked
        fi
        cargo test --quiet --locked
    done
}

# Stand-alone projects from the release that wrote format 1, brought up to date.
migration() {
    clone released
    head=$(git rev-parse HEAD)
    git checkout --quiet "$(sed -n 's/^commit = "\(.*\)"/\1/p' xtask/src/project/format_1.toml)"
    for sample in ${SAMPLES:-samples/[0-9]_*/*}; do
        cargo xtask new "my_${sample##*/}" --from "${sample##*/}" --out "$work/old/${sample##*/}"
    done
    git checkout --quiet "$head"
    for project in "$work/old"/*; do
        cargo xtask update "$project"
        (cd "$project" && CARGO_TARGET_DIR=$work/target passes cargo run --quiet --release -- --quick)
    done
}

in-tree() {
    clone tree
    cargo xtask new lab1/myProject --from vectorAdd
    mkdir -p samples/projects/stray samples/projects/halfWritten
    echo '[package' >samples/projects/halfWritten/Cargo.toml
    if cargo xtask build-all 2>log; then false; fi
    grep 'did not build: halfWritten$' log
    passes bin/linux/release/myProject
    passes bin/linux/release/matrixMul
    if tar -tf "$(cargo xtask dist | cut -d' ' -f1)" | grep myProject; then false; fi
    rm -r samples/projects/halfWritten

    cd "$work" && mv tree 'moved tree' && cd 'moved tree'
    sed -i 's/a\[i\] + b\[i\]/a[i] - b[i]/' samples/projects/lab1/myProject/kernels/src/lib.rs
    cargo xtask build-all
    passes bin/linux/release/vectorAdd
    (bin/linux/release/myProject || true) | grep 'Result = FAIL'
}

# As docs/classroom.md has it.
offline() {
    clone lab
    library=$( (cargo xtask doctor || true) | sed -n 's/^ok *rust-src *//p')
    RUSTC_BOOTSTRAP=1 cargo vendor --locked --sync "$library/Cargo.toml" >vendor.toml 2>/dev/null
    cat vendor.toml >>.cargo/config.toml
    CARGO_HOME=$work/empty CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=$work/elsewhere cargo xtask build-all
    passes bin/linux/release/matrixMul
    du -sh vendor "$work/elsewhere"
}

install() {
    clone source
    cd "$work"
    CARGO_NET_GIT_FETCH_WITH_CLI=true cargo install --quiet --locked --root installed --git "file://$work/source" matrixMul
    rm -rf source
    passes installed/bin/matrixMul
}

sm_61() {
    clone pascal
    cargo xtask build-all --arch sm_61
    for module in $(grep -l '^.target sm_61' bin/ptx/*.ptx); do "${PTXAS:-ptxas}" --gpu-name sm_61 "$module" -o /dev/null; done
    test "$module"
}

(($#)) || set -- standalone migration in-tree offline install sm_61
for part; do
    ("$part")
    echo "ok: $part"
done
