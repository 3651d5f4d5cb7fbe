#!/bin/sh
# bundle.sh FOLDER PACKAGES [DEPFILE]: builds the extension into FOLDER, after installing the
# bundler into the folder PACKAGES, so that a build writes nothing among the sources.
set -eu
here=$(dirname "$0")
mkdir -p "$2"
packages=$(cd "$2" && pwd)

if ! cmp -s "$here/package-lock.json" "$packages/installed.json"; then
  cp "$here/package.json" "$here/package-lock.json" "$here/.npmrc" "$packages"
  (cd "$packages" && npm ci --omit=dev --prefer-offline --no-audit --no-fund --loglevel=error)
  cp "$here/package-lock.json" "$packages/installed.json"
fi
NODE_PATH="$packages/node_modules" exec node "$here/bundle.cjs" "$1" ${3:+"$3"}
