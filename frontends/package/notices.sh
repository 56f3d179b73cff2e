#!/bin/sh
# Prints the licence notices of the Debian packages whose headers went into a build of the libraries.
# That covers what is compiled in and what is linked to.
#
# Usage: notices.sh BUILD_FOLDER
set -eu

# The C and C++ runtimes are the user's own.
runtimes='^(libc6-dev|libgcc-|libstdc\+\+-|linux-libc-dev)'
# ONNX's schema is compiled in, though no header of its package is.
packages=$(ninja -C "$1" -t deps |
  awk '/^[^ ]/ { ours = /^(core|passes|frontends)\// } ours && /^ +\/usr\/include\// { print $1 }' |
  sort -u | xargs dpkg-query --search | cut -d: -f1 | sort -u | grep -Ev "$runtimes")

files=
for package in $packages libonnx-dev; do files="$files /usr/share/doc/$package/copyright"; done
# Debian keeps the text of the common licences apart.
# shellcheck disable=SC2086 # one word per file
files="$files $(grep -Eho '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' $files | sort -u)"

echo "Reaxis contains or links to parts of the software below. Debian's notices cover each project"
echo "as a whole, so they also name files and licences that Reaxis does not use."
for file in $files; do
  printf '\n==== %s ====\n\n' "$file"
  cat "$file"
done
