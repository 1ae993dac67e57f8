# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034
# The programs whose stacks are judged. build/runtimes.sh prepares the files of those that need any.

# These five are Debian's, have unwind tables throughout, and are in the arm64 root too.
programs=(python3 perl sqlite3 xz bash)
suite_subjects=(go-leaf go-leaf-newest cgo cgo-newest node-builtins java-jni python-trampolines rust
	c++-throw swapcontext vfork posix_spawn musl-static musl-dynamic openssl-aes-gcm openssl-p384
	gmp-powmod gmp-factorial cjpeg zstd-d busybox-{awk,sort,gzip,sed,sha256sum} luajit-interpreter)
# The arm64 root can have these too.
jit_subjects=(javac-17 java-{service,collections}-17 node-jit)
generated_subjects=("${jit_subjects[@]}" {javac,java-service,java-collections}-newest java-sweeping
	grep-pcre luajit-traces kernel-{leaf,data,late}-{private,shared} kernel-registered-private
	copied-{perl,xz} packed-{perl,sqlite3})
bench_subjects=(openssl-aes-gcm openssl-rsa openssl-p384 openssl-chacha20 gnutls zstd-d xz
	gmp-powmod gmp-factorial cjpeg x264 git sqlite3 postgresql python3 perl ruby php lua bash
	node javac gofmt musl-static)

command=(/usr/bin/bash)

# pick NAME...: set the array names to those that match the regular expression SUBJECTS.
pick() {
	mapfile -t names < <(printf '%s\n' "$@" | grep -E -e "${SUBJECTS:-.}")
	((${#names[@]})) || { echo "error: SUBJECTS=$SUBJECTS matches none of: $*" >&2; exit 1; }
}

# files_of_command: print the program of the array command, and its libraries.
files_of_command() { echo "${command[0]}" && ldd "${command[0]}" | grep -o '/[^ ]*'; }

# busy PROGRAM: set the array command to one that computes for ever.
busy() {
	case $1 in
	python3) command=(/usr/bin/python3 -c 'import json, re
while True:
    text = json.dumps({str(n): list(range(n % 50)) for n in range(200)})
    sorted(re.findall(r"\d+", text), key=int), json.loads(text)') ;;
	perl) command=(/usr/bin/perl -e 'while (1) {
		%h = map { $_ => "x$_" =~ s/\d/y/gr } 1..500; @k = sort keys %h }') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'create table t(a, b); create index i on t(b);
		with recursive n(x) as (select 1 union all select x + 1 from n)
		insert into t select x, hex(randomblob(8)) from n') ;;
	xz) command=(/usr/bin/xz -T1 -6 -cf /usr/bin/{python3,perl,bash}{,,,,,,,,,,,,,,,,,,,}) ;;
	bash) command=(/usr/bin/bash -c 'f() { s=${s:0:50}$1; [[ $s =~ 7+ ]]; }
		while :; do f $((++i * 3)); done') ;;
	esac
}

# writing PROGRAM: the same, for one that calls write() some hundred times a second when emulated.
writing() {
	case $1 in
	python3) command=(/usr/bin/python3 -uc 'while True: print(sum(range(5000)))') ;;
	perl) command=(/usr/bin/perl -e '$| = 1; print scalar(@k = sort 1..1000) while 1') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'with recursive n(x) as
		(select 1 union all select x + 1 from n) select hex(randomblob(10)) from n') ;;
	xz)
		[[ -e $TMPDIR/perl.xz ]] || xz -0 -c /usr/bin/perl >"$TMPDIR/perl.xz"
		command=(/usr/bin/xz -T1 -dc "$TMPDIR"/perl.xz{,,,,,,,,,}{,,,,,,,,,}{,,,,,,,,,})
		;;
	bash) command=(/usr/bin/bash -c 'while :; do for n in {1..30}; do :; done; echo; done') ;;
	esac
}

# blocking PROGRAM: the same, for one that fills a pipe at once.
blocking() {
	case $1 in
	python3) command=(/usr/bin/python3 -uc 'while True: print("x" * 4096)') ;;
	perl) command=(/usr/bin/perl -e 'print "x" x 4096 while 1') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'with recursive n(x) as
		(select 1 union all select x + 1 from n) select hex(zeroblob(2048)) from n') ;;
	xz) writing xz ;;
	bash) command=(/usr/bin/bash -c 'while :; do printf %4096s; done') ;;
	esac
}

# allocating PROGRAM: the same, for one that leaks memory at a similar rate. xz cannot be made to.
allocating() {
	case $1 in
	python3) command=(/usr/bin/python3 -ISc 'kept = []
while True: kept.append(bytes(1000)); sum(range(10000))') ;;
	perl) command=(/usr/bin/perl -e 'while (1) { push @kept, "x" x 100; $n++ for 1..5000 }') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'create table t(a); with recursive n(x) as
		(select 1 union all select x + 1 from n)
		insert into t select zeroblob(4000) from n where x % 40 = 0') ;;
	bash) command=(/usr/bin/bash -c 'while :; do kept+=(x); done') ;;
	esac
}

# again COMMAND...: the subject is this command, which is started again whenever it ends.
again() { command=(bash -c 'while "$@"; do :; done' again "$@"); }
speed() { command=(openssl speed -seconds 3000 "$@"); }
gmp() { command=(/usr/bin/python3 -c "from gmpy2 import *"$'\n'"while True: $1"); }

# jvm NAME PROGRAM ARGUMENT...: the subject is that program of OpenJDK 17, or of the newest if NAME
# ends so. An agent only tells the judge the sizes of the frames.
jvm() {
	local jdk=/usr/lib/jvm/default-java agent=-agentpath:$BUILD/runtimes/hotspot_agent.so=account

	[[ $1 != *-newest ]] || jdk=$BUILD/runtimes/jdk/lib/jvm
	[[ $2 = java ]] || agent=-J$agent
	command=("$jdk/bin/$2" "$agent" "${@:3}")
	judging=(-g -j account)
	period=10000000
	samples=5000
	least_whole=97
}

# subject NAME: set these variables. For the name "given", the caller has done that.
#
#   command  runs until it is killed.
#   ready    is set if the command creates a file of that name when it has started up.
#   period   is the number of nanoseconds between samples, if the usual one does not do. Each new
#            process starts a period, so short ones need a short period.
#   chains   lists the callers that must be seen, in the syntax of lib/chains.awk. The names
#            of C++ and Rust are mangled.
#   judging  has options for the judge.
#   samples  is the number of samples to take, if it needs more than others.
#   least_whole  is the percentage of its stacks that must be whole, and have the chains.
#   plugins  lists the libraries that it loads with dlopen(), if its tables are to be hidden.
subject() {
	local dir=$BUILD/runtimes source=$TREE/kernel ours=$PWD/harness/runtimes
	local jdk=/usr/lib/jvm/default-java start='... __libc_start_main.*'

	[[ $1 != given ]] || return 0
	ready=
	period=
	samples=
	least_whole=99
	chains=()
	judging=()
	plugins=()
	case $1 in
	go-leaf | go-leaf-newest)
		command=("$dir/$1")
		chains=('main.leaf main.inner main.outer main.main runtime.main')
		;;
	cgo | cgo-newest)
		command=("$dir/$1")
		chains=('spin c_outer _cgo_.*_c_outer runtime.asmcgocall.* ... main.goOuter main.main'
			'main.goLeaf main.callback _cgoexp_.* ... crosscall2 callback c_outer ... main.goOuter')
		;;
	node-builtins)
		command=(node --perf-basic-prof --interpreted-frames-native-stack --no-turbo-inlining
			"$ours/builtins.js")
		ready=yes
		chains=('.*:.?compare_.* ... Builtin.*ArrayPrototypeSort .*:.?inner_.* .*:.?outer_.* ... _ZN4node5Start.*'
			'.*Builtin_JsonParse.* Builtin.*CEntry.* .*:.?inner_.* .*:.?outer_.* ... _ZN4node5Start.*')
		;;
	java-jni)
		command=("$jdk/bin/java" -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions
			-XX:+DumpPerfMapAtExit -Xbatch -XX:TieredStopAtLevel=1 -XX:-Inline
			-cp "$dir" Jni "$dir/libjni.so")
		ready=yes
		chains=('spin c_inner Java_Jni_enter .*Jni.enter.* .*Jni.outer.* ... JavaMain'
			'.*Jni.leaf.* .*Jni.callback.* ... c_inner Java_Jni_enter .*Jni.enter.* .*Jni.outer.* ... JavaMain')
		;;
	python-trampolines)
		command=("$dir/new-python" -X perf "$ours/trampolines.py")
		ready=yes
		chains=("py::leaf:.* ... py::inner:.* ... py::outer:.* ... py::<module>:.* $start")
		;;
	rust)
		command=("$dir/rust")
		chains=('.*7threads7compare.* ... .*7threads5inner.* .*7threads5outer.* ... start_thread')
		;;
	c++-throw)
		command=("$dir/throw")
		chains=('__cxa_throw thrower.* inner inner ... inner outer main' '_Unwind_Resume ... outer main')
		;;
	swapcontext)
		command=("$dir/coroutines")
		chains=('spin inner coroutine' '_*swapcontext (suspend|resume) (inner|main)')
		;;
	vfork)
		command=(taskset 1 "$dir/spawn" vfork)
		period=500000
		chains=('.*vfork@libc.* by_vfork outer main' 'spin by_vfork outer main')
		;;
	posix_spawn)
		command=(taskset 1 "$dir/spawn" posix_spawn)
		period=500000
		chains=('_*spawnix ... by_posix_spawn outer main' '_*spawni_child .*clone3?')
		;;
	musl-static | musl-dynamic)
		command=("$dir/$1")
		chains=('spin compare ... _*qsort(_r)? inner outer main')
		;;
	openssl-aes-gcm)
		speed -bytes 16384 -evp aes-128-gcm
		chains=(".unknown.@libcrypto.* ... EVP_(Encrypt.*|CipherInit_ex|CIPHER_CTX_ctrl) .*@openssl $start")
		;;
	openssl-p384)
		speed ecdsap384
		chains=("BN_mod_mul_montgomery ... EC_POINT_mul ... .*@openssl $start")
		;;
	openssl-rsa) speed rsa2048 ;;
	openssl-chacha20) speed -bytes 16384 -evp chacha20 ;;
	gnutls) again gnutls-cli --benchmark-tls-ciphers ;;
	gmp-powmod)
		gmp 'powmod(3, mpz(7) ** 1500, mpz(11) ** 1200 + 2)'
		chains=('__gmpn_(redc|sqr|mul_n|addmul).* ... __gmpn_powm __gmpz_powm ... Py_BytesMain')
		;;
	gmp-factorial)
		gmp 'fac(200000)'
		chains=('__gmpn_.* ... __gmpz_fac_ui ... Py_BytesMain')
		;;
	cjpeg)
		again cjpeg -quality 90 "$dir/picture.ppm"
		chains=(".unknown.@libjpeg.* ... jpeg_[a-z_]* .*@cjpeg $start")
		;;
	zstd-d)
		again zstd -qdc "$dir"/archive.zst{,,,,,,,,,}{,,,,,,,,,}
		chains=('.*@zstd ... (__libc_start_main.*|start_thread)')
		;;
	x264)
		command=(x264 --quiet --no-progress --threads 1 --demuxer raw --input-res 352x288
			-o ready /dev/urandom)
		ready=yes
		;;
	git) again git -c safe.directory='*' --git-dir "$dir/repository/.git" log -p --stat ;;
	postgresql)
		command=(unshare --map-user=65534 --map-group=65534 "$ours/postgresql.sh"
			"$dir/postgresql")
		ready=yes
		;;
	python3)
		busy "$1"
		plugins=(/usr/lib/python3*/lib-dynload/_json.*.so)
		;;
	perl | sqlite3 | xz | bash) busy "$1" ;;
	busybox-awk)
		command=(busybox awk 'function mix(n) { return n * 7919 % 1009 }
			BEGIN { for (;;) { for (n = 0; n < 500; n++) { text = sprintf("x%d", mix(n))
				gsub(/[0-4]/, "y", text); seen[text] += split(text, parts, "y") } } }')
		;;
	busybox-sort) again busybox sort "$source"/*.c ;;
	busybox-gzip) again busybox gzip -c /usr/bin/python3 ;;
	busybox-sed) again busybox sed -E 's/([a-z]+)_([a-z]+)/\2_\1/g' "$source"/*.c ;;
	busybox-sha256sum) command=(busybox sha256sum /dev/zero) ;;
	javac-*) jvm "$1" javac -d . "$dir"/sources/*.java ;;
	java-service-*) jvm "$1" java -cp "$dir" Service ;;
	java-collections-*) jvm "$1" java -cp "$dir" Collections ;;
	# With a small code cache and early deoptimization, compiled code is freed and replaced.
	java-sweeping)
		jvm "$1" java -XX:ReservedCodeCacheSize=3m -XX:CompileThresholdScaling=0.1 -cp "$dir" Service
		;;
	grep-pcre)
		# It would stop at the first match if it wrote to /dev/null.
		again sh -c 'exec grep "$@" >count' grep -cP '(\w+)\W+(?:\w+\W+)*?\1_[a-z]+\s*\(' \
			"$dir"/sources.txt{,,,,,,,,,}
		judging=(-g)
		samples=3000
		chains=(".unknown.@anon ... pcre2_jit_match_8 ... .*@grep $start")
		;;
	luajit-traces)
		command=(luajit "$ours/traces.lua")
		judging=(-g)
		least_whole=90
		chains=(".unknown.@anon lua_pcall ... lua_cpcall .*@luajit $start")
		;;
	kernel-*)
		IFS=- read -ra command <<<"$1"
		command[0]=$dir/generated
		judging=(-g)
		chains=('.unknown.@(anon|memfd.*) inner outer main')
		;;
	copied-*)
		busy "${1#*-}"
		command=(env "LD_PRELOAD=$dir/copy_text.so" "${command[@]}")
		samples=5000
		;;
	packed-*)
		busy "${1#*-}"
		judging=(-o "${command[0]}")
		samples=5000
		command[0]=$dir/$1
		;;
	luajit-interpreter) command=(luajit -joff "$ours/words.lua") ;;
	ruby)
		command=(ruby --disable-gems -e 'loop { (1..2000).map { |n| "x#{n * 7919}".sub(/\d/, "y") }
			.sort.group_by(&:size) }')
		;;
	php)
		command=(php -n -r 'for (;;) { $a = array_map("md5", range(1, 2000)); sort($a);
			json_decode(json_encode(str_replace("a", "bc", $a))); }')
		;;
	lua)
		command=(lua5.4 -e 'while true do local t = {}
			for n = 1, 2000 do t[n] = tostring(n * 7919):gsub("%d", "%0y") end
			table.sort(t, function(a, b) return a > b end) end')
		;;
	node | node-jit)
		[[ $1 = node ]] || { judging=(-g) && samples=5000; }
		command=(node -e 'const zlib = require("zlib"), fs = require("fs");
			const text = fs.readFileSync(process.argv[1], "utf8");
			fs.writeFileSync("ready", "");
			for (;;) zlib.gzipSync(JSON.stringify(text.split(/\W+/).map(w => w.toUpperCase()).sort()))' \
			"$source/fork.c")
		ready=yes
		;;
	javac)
		again "$jdk/bin/javac" -J-XX:+PreserveFramePointer -d . "$ours/Jni.java"
		;;
	gofmt) again "$dir/gofmt" -l /usr/lib/go/src/{net/http,runtime}/*.go ;;
	*) return 1 ;;
	esac
}
