#!/bin/sh
# Installs stepseal in two ways from a fresh clone of HEAD: from the release archive, and with
# `make install`. It then deletes the clone, and has each binary do the main job.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet "file://$(git rev-parse --show-toplevel)" "$work/clone"
make -s -C "$work/clone" dist PLATFORMS="$(go env GOOS)-$(go env GOARCH)"
GOBIN=$work/from-source make -s -C "$work/clone" install
mv "$work/clone/dist" "$work/clone/cmd/internal/e2e/install/job.sh" "$work"
rm -rf "$work/clone"

cd "$work/dist"
$(command -v sha256sum || echo shasum -a 256) -c SHA256SUMS
tar -xzf stepseal-*.tar.gz
for file in LICENSE README.md docs/cli.md stepseal.1 completions/stepseal.bash; do
	test -s "stepseal/$file" || { echo "the archive has no $file" >&2; exit 1; }
done

# With only these on the PATH, stepseal cannot find an agent that this machine has.
mkdir "$work/tools"
for tool in sh git cat grep mkdir sleep; do
	ln -s "$(command -v $tool)" "$work/tools/$tool"
done

for folder in "$work/dist/stepseal" "$work/from-source"; do
	env -i HOME="$(mktemp -d "$work/home.XXXXXX")" PATH="$folder:$work/tools" sh -eu "$work/job.sh"
	echo "ok: ${folder#"$work"/}"
done
