#!/bin/sh
# labextension.sh FOLDER WORK: builds the extension, and in page/ the page of `cellsight view`, into
# FOLDER, unless it is there and current.
# JupyterLab's builder writes beside package.json, so it runs on a copy of the sources in WORK.
set -eu
here=$(dirname "$0") folder=$1 work=$2
inputs='.npmrc host.json install.json package.json package-lock.json page.cjs rspack.config.cjs schema src style'

stale=false
for input in $inputs; do
  diff -r -x generated "$here/$input" "$work/$input" >/dev/null 2>&1 || stale=true
done
! $stale && [ -d "$folder" ] && exit

rm -rf "$folder"
mkdir -p "$work"
for input in $inputs; do
  rm -rf "${work:?}/$input"
  cp -R "$here/$input" "$work"
done
(
  cd "$work"
  if ! cmp -s package-lock.json node_modules/installed.json; then
    npm ci --omit=dev --prefer-offline --no-audit --no-fund --loglevel=error
    cp package-lock.json node_modules/installed.json
  fi
  npm run --silent build
  cp install.json labextension
)
mv "$work/labextension" "$folder"
