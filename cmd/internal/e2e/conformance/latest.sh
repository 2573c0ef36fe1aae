#!/bin/sh
# Installs the newest release of each harness, prints how its help differs from the pinned
# release's, and runs the conformance tests with them all. `make conformance-latest` runs this.
# Each argument is VARIABLE=PACKAGE, where VARIABLE is the harness's name in the Makefile.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

value() { $MAKE --silent --no-print-directory "$@"; }

# As in the tests, a harness gets an empty environment, a throwaway home and no network.
print_help() {
	unshare --user --map-root-user --net env -i HOME="$scratch" PATH="$(dirname "$NODE")" "$1" --help </dev/null 2>&1 |
		grep -v -F -e "$scratch" -e "$(dirname "$1")"
}

versions=
for entry; do
	name=${entry%%=*}
	package=${entry#*=}
	pinned=$(value "print-${name}_VERSION")
	newest=$(npm view "$package" version)
	if [ "$newest" = "$pinned" ]; then
		echo "== $package: $pinned is the newest"
		continue
	fi

	echo "== $package: $pinned is pinned, and $newest is the newest"
	version="${name}_VERSION=$newest"
	versions="$versions $version"
	old=$(value "print-$name")
	new=$(value "print-$name" "$version")
	value "$old"
	value "$new" "$version"
	print_help "$old" >"$scratch/old"
	print_help "$new" >"$scratch/new"
	diff -U 0 --label "$pinned --help" --label "$newest --help" "$scratch/old" "$scratch/new" | grep -v '^@@' || true
done

# shellcheck disable=SC2086 # Each version is a word of its own.
$MAKE --no-print-directory conformance-unpinned $versions
echo "The tests that ran pass with the newest releases${versions:+:$versions}"
