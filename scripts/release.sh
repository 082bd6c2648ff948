#!/usr/bin/env bash
# Builds static archives into dist/, with their checksums.
#
#   scripts/release.sh VERSION [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1:?give a version, such as 1.0.0}
shift
targets=("$@")
[[ $# -gt 0 ]] || targets=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)
dist=${DIST:-dist}
mkdir -p "$dist"

for target in "${targets[@]}"; do
  export GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0
  name=skilleval_${version}_${GOOS}_$GOARCH
  go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$dist/$name/" ./cmd/skilleval
  cp -r LICENSE README.md docs "$dist/$name/"
  # The licences of the libraries in the binary must travel with it.
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/skilleval | sort -u |
    while read -r module dir; do
      printf '\n===== %s =====\n\n' "$module"
      find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
    done >"$dist/$name/THIRD_PARTY_LICENSES"
  if [[ $GOOS == windows ]]; then
    (cd "$dist" && python3 -m zipfile -c "$name.zip" "$name")
  else
    tar -C "$dist" -czf "$dist/$name.tar.gz" "$name"
  fi
  rm -r "${dist:?}/$name"
done
(cd "$dist" && shasum -a 256 skilleval_"$version"_* | tee SHA256SUMS)
