# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The kernels that the series is for, and the files of this repository that make it up for each.
# LINUX names the base. Without it, the version of KSRC decides, and else it is 6.12.

SUPPORTED='6.12.y (LINUX=6.12) and 7.3.y (LINUX=mainline)'

# version_of SOURCE: the version of a kernel's tree or tarball, such as 6.12.50.
version_of() {
	if [[ -d $1 ]]; then
		cat -- "$1/Makefile" || true
	else
		tar -xOf "$(realpath -- "$1")" --occurrence=1 --wildcards \
			--no-wildcards-match-slash '*/Makefile' || true
	fi 2>/dev/null | awk '$2 == "=" && $1 ~ /^(VERSION|PATCHLEVEL|SUBLEVEL)$/ && n++ < 3 {
		printf "%s%s", (n > 1 ? "." : ""), $3 }'
}

# base_of SOURCE: the value of LINUX for a kernel's tree or tarball.
base_of() {
	local version

	[[ -e $1 ]] || die "KSRC: $1 does not exist"
	version=$(version_of "$1")
	case $version in
	'') die "KSRC: $1 is not a Linux source tree or tarball" ;;
	6.12.*) echo 6.12 ;;
	7.3.*) echo mainline ;;
	*) die "KSRC: $1 is Linux $version; the series is for $SUPPORTED" ;;
	esac
}

[[ ${LINUX:-} || ! ${KSRC:-} ]] || LINUX=$(base_of "$KSRC")
export LINUX=${LINUX:-6.12}
# OWN is where the base's own files are in this repository, and below build/.
case $LINUX in
6.12) OWN='' UPSTREAM=6.12 ;;
mainline) OWN=mainline/ UPSTREAM=7.3 ;;
*) die "LINUX=$LINUX is not supported; the series is for $SUPPORTED" ;;
esac

# source_of PATH: the file of this repository that the base uses for PATH.
source_of() { if [[ -e $TOP/$OWN$1 ]]; then echo "$OWN$1"; else echo "$1"; fi; }

# The names of the patches, in order.
patch_names() { sed -e 's/\s*#.*//' -e '/^\s*$/d' "$TOP/${OWN}patches/series"; }

# parts_of NAME: set the array parts to the files of a patch:
# the base's own, and 6.12's. Either may be missing. The first that has a message gives it, and
# the new files are those of both.
parts_of() {
	parts=()
	[[ ! $OWN || ! -e $TOP/${OWN}patches/$1.patch ]] || parts=("$TOP/${OWN}patches/$1.patch")
	[[ ! -e $TOP/patches/$1.patch ]] || parts+=("$TOP/patches/$1.patch")
	((${#parts[@]})) || die "there is no patch $1"
}

message_of() {
	local parts

	parts_of "$1"
	awk 'FNR == 1 && /^diff --git / { nextfile } /^---$/ { exit } 1' "${parts[@]}"
}

# diff_of NAME: its edits. Those to the selftests' build files are always in 6.12's patch.
diff_of() {
	local own=$TOP/${OWN}patches/$1.patch shared=$TOP/patches/$1.patch

	[[ ! -e $own ]] || sed -n '/^diff --git /,$p' "$own"
	[[ ! $OWN || ! -e $shared ]] || sed -n "\\|^diff --git a/$SELFTESTS/|,\$p" "$shared"
}

# mails_in DIRECTORY: the mails that "make series" has written there, in order.
mails_in() { find "$1" -name '*.patch' | LC_ALL=C sort; }

# files_of NAME: the files that a patch brings in, by their paths in the kernel.
files_of() {
	local parts

	parts_of "$1"
	awk '/^diff --git / { nextfile } sub(/^New: /, "")' "${parts[@]}"
}

# Those of all patches.
new_files() {
	local name

	for name in $(patch_names); do
		files_of "$name"
	done
}

# on_base NAME COMMAND...: run a command for that base. KSRC names the tree of only one.
on_base() {
	if [[ $1 = "$LINUX" ]]; then "${@:2}"; else KSRC='' LINUX=$1 "${@:2}"; fi
}
