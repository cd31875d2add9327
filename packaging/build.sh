#!/usr/bin/env bash
# Makes a tarball, and a .deb where dpkg-deb is installed.
#
#     packaging/build.sh [OUTPUT [BINARIES]]
#
# OUTPUT is a folder, by default target/dist. BINARIES is one that holds transom and libmpi_abi.so;
# by default they are built. $DEBEMAIL and $DEBFULLNAME name the .deb's maintainer.
set -euo pipefail
umask 022
root=$(dirname "$(dirname "$(readlink -f "$0")")")
output=${1:-$root/target/dist}
binaries=${2:-}

if [[ -z $binaries ]]; then
    target=${CARGO_TARGET_DIR:-$root/target}
    cargo build --locked --release --manifest-path "$root/Cargo.toml" --target-dir "$target" \
        -p transom -p transom-abi --features transom/verbs,transom-abi/verbs
    binaries=$target/release
fi
read -r _ version < <("$binaries/transom" --version)
summary='Checks one-sided (RMA) MPI programs on every schedule, and runs them'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
name=transom-$version-$(uname -m)-linux
tree=$work/$name

# MPI's usual names are under lib/transom, where they shadow no other MPI.
mpi=$tree/lib/transom
install -Ds "$binaries/transom" "$tree/bin/transom"
install -Ds -m644 "$binaries/libmpi_abi.so" "$mpi/lib/libmpi_abi.so.1"
ln -s libmpi_abi.so.1 "$mpi/lib/libmpi_abi.so"
install -D -m644 -t "$mpi/include" "$root/mpi/include/mpi.h"
install -D -t "$mpi/bin" "$root"/packaging/bin/{mpicc,mpiexec}
ln -s mpicc "$mpi/bin/mpicxx"
ln -s ../../../bin/transom "$mpi/bin/transom"

put() { install -D -m644 /dev/stdin "$tree/$1"; }
put lib/pkgconfig/transom.pc <<EOF
prefix=\${pcfiledir}/../transom

Name: transom
Description: $summary
Version: $version
Cflags: -I\${prefix}/include
Libs: -L\${prefix}/lib -Wl,-rpath,\${prefix}/lib -lmpi_abi
EOF

"$binaries/transom" man "$tree/share/man/man1"
gzip -9n "$tree"/share/man/man1/*
"$binaries/transom" completions bash | put share/bash-completion/completions/transom
"$binaries/transom" completions zsh | put share/zsh/site-functions/_transom
"$binaries/transom" completions fish | put share/fish/vendor_completions.d/transom.fish

doc=$tree/share/doc/transom
install -D -m644 -t "$doc" "$root"/{README.md,CHANGELOG.md,LICENSE-MIT,LICENSE-APACHE}
cp -r "$root"/{docs,examples} "$doc"

mkdir -p "$output"
tar -C "$work" --sort=name --owner=0 --group=0 -czf "$output/$name.tar.gz" "$name"
echo "$output/$name.tar.gz"

if ! command -v dpkg-deb >/dev/null; then
    echo "no .deb, since dpkg-deb is not installed" >&2
    exit
fi
architecture=$(dpkg --print-architecture)
glibc=$(objdump -p "$tree/bin/transom" "$mpi/lib/libmpi_abi.so.1" |
    grep -o 'GLIBC_[0-9][0-9.]*' | sort -V | tail -n1)
cp "$root/LICENSE-MIT" "$doc/copyright"
mv "$tree"/share/zsh/{site-functions,vendor-completions}
mkdir -p "$work/deb/DEBIAN"
mv "$tree" "$work/deb/usr"
cat >"$work/deb/DEBIAN/control" <<EOF
Package: transom
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The transom developers} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$work/deb/usr" | cut -f1)
Depends: libc6 (>= ${glibc#GLIBC_}), libgcc-s1, gcc | clang, libc6-dev
Recommends: g++ | clang
Suggests: gdb
Section: devel
Priority: optional
Description: $summary
 transom finds the races and hangs that MPI allows in a C or C++ program, and
 shows the lines that fail. Its mpicc, mpicxx and mpiexec are in /usr/lib/transom/bin.
EOF
deb=$output/transom_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$work/deb" "$deb" >/dev/null
echo "$deb"
