#!/bin/sh
# Unpacks into FOLDER what the ports need and Debian cannot install for them: the sources of two
# libraries, and a libc++, whose package would displace any other version. It needs no root, and
# leaves the system's lists of packages alone.
#
# Usage: fetch.sh FOLDER
set -eu

mkdir -p "$1"
cd "$1"
rm -rf apt flatbuffers libcxx protobuf
mkdir -p apt/lists/partial
cd apt

# The sources must fit the installed protoc and flatc, so they come from the same suites.
# shellcheck disable=SC2016 # apt fills these in
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
  'Created-By: Packages' 'Origin: Debian' 'Component: main' | sort -u > sources.list
apt_with_sources() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" "$@"
}
apt_with_sources update
apt_with_sources source --download-only --only-source flatbuffers protobuf
for library in flatbuffers protobuf; do
  dpkg-source -q --no-check --no-copy --extract "$library"_*.dsc "../$library"
done

apt-get -qq download libc++-16-dev libc++abi-16-dev
for package in *.deb; do dpkg-deb --extract "$package" ../libcxx; done

cd ..
rm -r apt
