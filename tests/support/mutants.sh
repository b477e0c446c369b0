#!/bin/bash
# Sourced at the top of the checkout, by a script with an array `mutants` of
# NAME|FILE IN lib/|TEXT|WHAT REPLACES IT.

build() {
    make -j "$(nproc)" "$1" >build.log 2>&1 || { cat build.log && exit 2; }
}

# try_mutants TARGET TEST...: in a copy, the test must pass, and then fail for each mutant.
try_mutants() {
    local target=$1 status=0 mutant name file text replacement original
    shift
    copy=$(mktemp -d)
    trap 'rm -rf "$copy"' EXIT
    git ls-files -z | xargs -0 cp --parents -t "$copy"
    cd "$copy" || exit
    (autoreconf --install && ./configure CFLAGS=-O0) >/dev/null 2>&1
    build "$target"
    "$@" >run.log 2>&1 || { cat run.log && exit 2; }
    # shellcheck disable=SC2154
    for mutant in "${mutants[@]}"; do
        IFS='|' read -r name file text replacement <<<"$mutant"
        original=$(<"lib/$file")
        [[ $original == *"$text"* ]] || { echo "$name: lib/$file no longer has: $text" && exit 2; }
        printf '%s\n' "${original/"$text"/"$replacement"}" >"lib/$file"
        build "$target"
        if "$@" >run.log 2>&1; then
            echo "MISSED  $name"
            status=1
        else
            echo "caught  $name: $(grep -o 'broke: .*' run.log || tail -n 2 run.log)"
        fi
        printf '%s\n' "$original" >"lib/$file"
    done
    return "$status"
}
