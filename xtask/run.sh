#!/usr/bin/env bash
# Runs the binaries that `cargo xtask bundle` packed beside this script. Needs no Rust.
set -uo pipefail
shopt -s nullglob

usage() {
    cat <<'END'
Usage, from the repository's root:
  bundle/run.sh                          conformance, tests, examples and benchmarks
  bundle/run.sh tests [NAME [ARG...]]    the test binaries with NAME in their name
  bundle/run.sh examples [NAME [ARG...]] the examples, on every device
  bundle/run.sh benches [NAME [ARG...]]  the benchmarks
  bundle/run.sh sanitize [ARG...]        the CUDA conformance run under compute-sanitizer
  bundle/run.sh piglit [ARG...]          piglit's program tests; --help lists the options
  bundle/run.sh polykern [ARG...]        the program itself
A step is stopped after STEP_SECONDS, by default 300.
END
}

home=$(mktemp -d) || exit
trap 'rm -rf "$home"' EXIT
tar -xzf "$(dirname "$0")/binaries.tar.gz" -C "$home" || exit
polykern=$home/polykern
# Where the program's tests look for it, as they do under cargo.
export CARGO_BIN_EXE_polykern=$polykern
export POLYKERN_CACHE_DIR=${POLYKERN_CACHE_DIR:-$home/cache}

summary=()
failures=0

# step LABEL COMMAND...
step() {
    local label=$1 started=$SECONDS verdict=ok
    shift
    printf '\n== %s\n' "$label"
    timeout --kill-after 5 "${STEP_SECONDS:-300}" "$@" </dev/null || verdict="FAILED ($?)"
    [[ $verdict == ok ]] || failures=$((failures + 1))
    summary+=("$(printf '%-12s %4d s  %s' "$verdict" $((SECONDS - started)) "$label")")
}

# each FOLDER [NAME [ARG...]]
each() {
    local folder=$1 name=${2:-} binary label device
    for binary in "$home/$folder"/*"$name"*; do
        label=${binary#"$home"/}
        case $folder in
        tests) step "$label" "$binary" --quiet "${@:3}" ;;
        benches) step "$label" "$binary" --bench "${@:3}" ;;
        examples)
            for device in $("$polykern" devices | grep -Eo '^[[:alnum:]]+:[0-9]+'); do
                step "$label on $device" env POLYKERN_DEVICE="$device" "$binary" "${@:3}"
            done
            ;;
        esac
    done
}

case ${1:-all} in
all)
    step devices "$polykern" devices
    step conformance "$polykern" conformance --device all
    for folder in tests examples benches; do each $folder; done
    # Only a GPU host has a device that is large enough.
    each tests qrng.qrng --ignored more_than_2_to_the_32
    each tests algo.algo --ignored alone::more_than
    ;;
tests | examples | benches) each "$@" ;;
sanitize)
    # Some cases make driver calls fail on purpose, and check the error.
    step "conformance under compute-sanitizer" \
        compute-sanitizer --error-exitcode 1 --report-api-errors no \
        "$polykern" conformance --device cuda --no-faults "${@:2}"
    for binary in "$home"/tests/*algo.algo*; do
        step "the algorithms under compute-sanitizer" env POLYKERN_DEVICE=cuda \
            compute-sanitizer --error-exitcode 1 --report-api-errors no "$binary" --quiet
    done
    ;;
piglit)
    "$home/piglit" "$home/piglit-tests" "${@:2}"
    exit
    ;;
polykern)
    "$polykern" "${@:2}"
    exit
    ;;
-h | --help)
    usage
    exit
    ;;
*)
    usage >&2
    exit 2
    ;;
esac

printf '\n== summary: %d of %d steps failed\n' "$failures" ${#summary[@]}
((${#summary[@]} > 0)) || { echo "nothing in the bundle matches" >&2; exit 1; }
printf '%s\n' "${summary[@]}"
((failures == 0))
