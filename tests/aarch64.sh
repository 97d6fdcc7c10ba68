#!/usr/bin/env bash
# Cross-compiles samples for 64-bit Arm, as on a Jetson, and runs them on the emulator under qemu.
#     tests/aarch64.sh [SAMPLE...]      (default: deviceQuery template)
# On Debian it needs qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
set -euo pipefail
cd "$(dirname "$0")/.."
triple=aarch64-unknown-linux-gnu
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

# Builds the standard library from rust-src, for a Rust that does not have the target installed.
build_sysroot() (
    library=$( (cargo xtask doctor || true) | sed -n 's/^ok *rust-src *//p')
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cp rust-toolchain.toml "$work" && cd "$work"
    cargo init --quiet --lib --name empty --vcs none
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library \
        cargo build --release --target $triple --target-dir built -Zbuild-std=std,panic_unwind
    mkdir -p "$1/lib/rustlib/$triple/lib"
    find built/$triple \( -name '*.rlib' -o -name '*.rmeta' \) -exec cp -t "$1/lib/rustlib/$triple/lib" {} +
)

if [[ ! -d $(rustc --print target-libdir --target $triple) ]]; then
    sysroot=$target/aarch64-sysroot-$(rustc --version | cut -d' ' -f2)
    [[ -d $sysroot ]] || build_sysroot "$sysroot"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS=--sysroot=$sysroot
fi

(($#)) || set -- deviceQuery template
cargo build --release --target $triple "${@/#/--package=}"
for sample; do
    for flag in --device=cpu --sanitize; do
        qemu-aarch64 "$target/$triple/release/$sample" --quick $flag | grep 'Result = PASS'
    done
    echo "ok: $sample"
done
