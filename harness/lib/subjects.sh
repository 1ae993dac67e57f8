# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034
# The programs whose stacks the runtimes suite and the wholeness benchmark judge.
# build/runtimes.sh prepares their files.

suite_subjects=(go-leaf cgo node-builtins java-jni python-trampolines rust c++-throw swapcontext
	vfork posix_spawn musl-static musl-dynamic openssl-aes-gcm openssl-p384 gmp-powmod
	gmp-factorial cjpeg zstd-d)
bench_subjects=(openssl-aes-gcm openssl-rsa openssl-p384 openssl-chacha20 gnutls zstd-d xz
	gmp-powmod gmp-factorial cjpeg x264 git sqlite3 postgresql python3 perl ruby php lua bash
	node javac gofmt musl-static)

# again COMMAND...: the subject is this command, which is started again whenever it ends.
again() { command=(bash -c 'while "$@"; do :; done' again "$@"); }
speed() { command=(openssl speed -seconds 3000 "$@"); }
gmp() { command=(/usr/bin/python3 -c "from gmpy2 import *"$'\n'"while True: $1"); }

# subject NAME: set these variables.
#
#   command  runs until it is killed.
#   ready    is set if the command creates a file of that name when it has started up.
#   period   is the number of nanoseconds between samples. Each new process starts a period, so
#            short ones need a short period.
#   chains   lists the callers that must be seen, in the syntax of lib/chains.awk.
#
# The names of the five programs of lib/programs.sh need that file too.
subject() {
	local dir=$BUILD/runtimes source=$TREE/kernel ours=$PWD/harness/runtimes
	local jdk=/usr/lib/jvm/default-java start='... __libc_start_main.*'

	ready=
	period=5000000
	chains=()
	case $1 in
	go-leaf)
		command=("$dir/go-leaf")
		chains=('main.leaf main.inner main.outer main.main runtime.main')
		;;
	cgo)
		command=("$dir/cgo")
		chains=('spin c_outer _cgo_.*_c_outer runtime.asmcgocall.* ... main.goOuter main.main'
			'main.goLeaf main.callback _cgoexp_.* ... crosscall2 callback c_outer ... main.goOuter')
		;;
	node-builtins)
		command=(node --perf-basic-prof --interpreted-frames-native-stack --no-turbo-inlining
			"$ours/builtins.js")
		ready=yes
		chains=('.*:.?compare_.* ... Builtin.*ArrayPrototypeSort .*:.?inner_.* .*:.?outer_.* ... node::Start.*'
			'.*Builtin_JsonParse.* Builtin.*CEntry.* .*:.?inner_.* .*:.?outer_.* ... node::Start.*')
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
		chains=('threads::compare.* ... threads::inner.* threads::outer.* ... start_thread')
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
		chains=('.*_vfork@libc.* by_vfork outer main' 'spin by_vfork outer main')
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
		chains=(".unknown.@libcrypto.* ... EVP_(EncryptUpdate|EncryptFinal_ex|CipherInit_ex) .*@openssl $start")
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
	python3 | perl | sqlite3 | xz | bash) busy "$1" ;;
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
	node)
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
