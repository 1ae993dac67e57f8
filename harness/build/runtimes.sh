#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runtimes.sh [bench]: build the programs of harness/runtimes in build/runtimes, with the inputs that
# lib/subjects.sh names. With "bench", also prepare what only the benchmark runs.
# For another architecture, it prepares only Debian's JVM and node.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

source=$HARNESS/runtimes
dir=$BUILD/runtimes
# Debian's toolchains come before any that the user has installed.
PATH=/usr/bin:$PATH
export GOCACHE=$dir/go-cache GO111MODULE=off

# compile_go COMPILER SUFFIX
compile_go() {
	"$1" build -o "go-leaf$2" "$source/leaf.go"
	(cd "$source/cgo" && CC=gcc CGO_ENABLED=1 "$1" build -o "$dir/cgo$2")
}

compile() {
	local jdk=/usr/lib/jvm/default-java

	$jdk/bin/javac -d . "$source"/{Jni,Collections,Deep,Service}.java
	"${CROSS_COMPILE}gcc" -O2 -Wall -D_GNU_SOURCE -shared -fPIC -I$jdk/include{,/linux} \
		-o hotspot_agent.so "$HARNESS/judge/hotspot_agent.c"
	[[ ! $ROOT ]] || return 0
	compile_go go ''
	compile_go "$dir/new-go" -newest
	gcc -O2 -Wall -D_GNU_SOURCE -o generated "$source/generated.c"
	gcc -O2 -Wall -D_GNU_SOURCE -shared -fPIC -o copy_text.so "$source/copy_text.c"
	gcc -O2 -Wall -shared -fPIC -I$jdk/include{,/linux} -o libjni.so "$source/jni.c"
	rustc -O -o rust "$source/threads.rs"
	g++ -O2 -Wall -o throw "$source/throw.cc"
	gcc -O2 -Wall -o coroutines "$source/coroutines.c"
	gcc -O2 -Wall -o spawn "$source/spawn.c"
	musl-gcc -O2 -Wall -o musl-dynamic "$source/qsort.c"
	musl-gcc -O2 -Wall -static -o musl-static "$source/qsort.c"
}

# The picture's pixels are the bytes of a program.
inputs() {
	local n

	mkdir -p sources
	for n in {1..2000}; do
		sed "s/Service/Service$n/g" "$source/Service.java" >"sources/Service$n.java"
	done
	cat "$BASE"/kernel/*.c >sources.txt
	{ echo 'P6 1024 1024 255' && head -c $((3 << 20)) /usr/bin/python3; } >picture.ppm
	zstd -qf -o archive.zst /usr/bin/python3
}

# Python has perf trampolines since 3.12, and Debian 12 has 3.11.
new_python() {
	if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
		ln -sf /usr/bin/python3 new-python
	elif command -v micromamba; then
		micromamba create -y -q -r "$dir/mamba" -p "$dir/python" --override-channels \
			-c conda-forge python=3.12
		ln -sf python/bin/python3 new-python
	else
		"$HARNESS/build/deps.sh" unpack
		extract "$dir/python" python3-minimal trixie
		wrap "$dir/python" python3 new-python
	fi
}

# Go's runtime changes how it switches stacks from release to release.
new_go() {
	if command -v micromamba; then
		micromamba create -y -q -r "$dir/mamba" -p "$dir/go" --override-channels -c conda-forge go
		ln -sf go/bin/go new-go
	else
		"$HARNESS/build/deps.sh" unpack
		extract "$dir/go" golang-go forky
		ln -sf go/usr/lib/go/bin/go new-go
	fi
}

# They would make the root of every other suite twice as large.
add_to_root() {
	EXTRACT_ARCH=$DEBIAN_ARCH extract "$dir/root" 'default-jdk-headless nodejs' "$(host_suite)"
	cp -aln root/{etc,usr} "$ROOT"
	cp -aln root/lib/. "$ROOT/usr/lib"
	rm -r root
}

new_java() {
	if command -v micromamba; then
		micromamba create -y -q -r "$dir/mamba" -p "$dir/jdk" --override-channels \
			-c conda-forge openjdk
	else
		"$HARNESS/build/deps.sh" unpack
		extract "$dir/java" default-jdk-headless trixie
		mkdir -p jdk/lib && ln -sfn "$dir"/java/usr/lib/jvm/java-[0-9][0-9]-* jdk/lib/jvm
	fi
}

# Debian 12 has no UPX.
pack() {
	local program

	"$HARNESS/build/deps.sh" unpack
	extract "$dir/upx" upx-ucl trixie
	wrap "$dir/upx" upx-ucl new-upx
	for program in sqlite3 perl; do
		rm -f "packed-$program"
		./new-upx -q -1 -o "packed-$program" "/usr/bin/$program"
	done
}

# PostgreSQL is unpacked and not installed, because its package starts a server.
postgresql() {
	local package not_root=()

	package=$(apt-cache depends postgresql | grep -om1 'postgresql-[0-9]\+')
	rm -rf postgresql && mkdir postgresql && cd postgresql
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
	dpkg-deb -x ./*.deb . && rm ./*.deb
	ln -s usr/lib/postgresql/*/bin bin
	((EUID)) || not_root=(unshare --map-user=65534 --map-group=65534)
	"${not_root[@]}" bin/initdb --no-sync --no-locale -A trust -U postgres -D new
	mv new data
}

# A repository with 60 versions of a part of the kernel's sources.
repository() {
	local n git=(git -C repository.new -c user.name=test -c user.email=test@example.org)

	export GIT_CONFIG_GLOBAL=/dev/null
	rm -rf repository.new && cp -r "$BASE/kernel/sched" repository.new
	"${git[@]}" init -q
	for n in {1..60}; do
		sed -i "$n~97s/\$/ /" repository.new/*.c
		"${git[@]}" add . && "${git[@]}" commit -qm "Version $n"
	done
	"${git[@]}" gc -q
	mv repository.new repository
}

# strictly FUNCTION: step() tests its command's status, which would turn off "set -e" in a function.
strictly() { "$HARNESS/build/runtimes.sh" only "$1"; }

mkdir -p "$dir"
cd "$dir"
if [[ ${1:-} = only ]]; then
	"$2"
	exit
fi

"$HARNESS/build/deps.sh" runtimes
"$HARNESS/build/cross.sh"
[[ $ROOT || -x new-go ]] || step go "Fetching the newest Go" strictly new_go
if [[ ! -e stamp || $(find "$source" "$HARNESS"/{build/runtimes.sh,judge} -newer stamp) ]]; then
	step runtimes "Building programs in several languages" strictly compile
	inputs
	touch stamp
fi
if [[ $ROOT ]]; then
	[[ -e $ROOT/usr/bin/node ]] || step jits "Unpacking OpenJDK and node" strictly add_to_root
	exit
fi
[[ -x new-python ]] || step python "Fetching a Python with perf trampolines" strictly new_python
[[ -x jdk/lib/jvm/bin/java ]] || step java "Fetching the newest OpenJDK" strictly new_java
# The judge reads the originals, which an upgrade may have replaced.
[[ -x packed-perl && ! $(find /usr/bin/{perl,sqlite3} -cnewer packed-perl) ]] ||
	step upx "Packing two programs with UPX" strictly pack
[[ ${1:-} = bench ]] || exit 0

"$HARNESS/build/deps.sh" wholeness
[[ -d postgresql/data ]] || step postgresql "Unpacking PostgreSQL" strictly postgresql
[[ -d repository ]] || step repository "Making a git repository" strictly repository
# Debian's own build is stripped, and the entry points of Go's runtime are found by name.
[[ -x gofmt ]] || step gofmt "Building gofmt" go build -o gofmt cmd/gofmt
