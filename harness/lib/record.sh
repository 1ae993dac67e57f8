# shellcheck shell=bash disable=SC2154
# In the guest: record a subject of lib/subjects.sh with stack copies, and judge its stacks.
. "$(dirname "${BASH_SOURCE[0]}")/judge.sh"
. "$(dirname "${BASH_SOURCE[0]}")/subjects.sh"
. "$(dirname "${BASH_SOURCE[0]}")/tables.sh"

small_cap_kb=48
usual_period=2000000

drop_tables() { empty_tables && sleep 0.3; }
alive() { kill -0 "$recorder" 2>/dev/null; }

# Deriving rules takes seconds under emulation. Wait for half a second without a miss.
until_compiled() {
	local misses

	for _ in {1..60}; do
		misses=$(counter table_misses)
		sleep 0.5
		((misses != $(counter table_misses))) || break
	done
}

# warm_up STATE: hiding the tables takes a shell, which then execs the subject.
warm_up() {
	if [[ $1 = first ]]; then
		until [[ -s group ]]; do alive || return; done
		return
	fi
	until [[ -s group && (! $ready || -e ready) && ($1 != hidden || -e hidden) ]]; do
		alive && sleep 0.2 || return
	done
	sleep 1.5
	[[ $1 != hidden ]] || until_compiled
}

# Run the command in a mount namespace, where copies without tables cover its files. The judge is
# outside, and finds the originals under the same names. The copies are kept for the next run.
hide_tables() {
	local file files copies=$TMPDIR/hidden

	mapfile -t files < <(files_of_command | xargs realpath "${plugins[@]}")
	for file in "${files[@]}"; do
		[[ -e $copies$file ]] ||
			{ install -D "$file" "$copies$file" && "$BUILD/judge/hide_tables" "$copies$file"; } ||
			return
	done
	# shellcheck disable=SC2016
	command=(unshare -m sh -ec 'until [ "$1" = -- ]; do mount -B "$0$1" "$1"; shift; done
		shift; : >hidden; exec "$@"' "$copies" "${files[@]}" -- "${command[@]}")
}

# Does process $1 have only code that is hidden?
all_hidden() {
	local file

	while read -r file; do
		[[ /proc/$1/root$file -ef $TMPDIR/hidden$file ]] ||
			{ echo "the tables of $file are not hidden"; return 1; }
	done < <(awk '$2 ~ /x/ && $6 ~ /^\// { print $6 }' "/proc/$1/maps")
}

# A stack copy ends at the first page that is not mapped, such as one inside a large buffer that was
# never used. Reading the stack of process $1 maps the zero page there.
fill_stack() {
	local start end

	IFS='- ' read -r start end _ < <(grep -F '[stack]' "/proc/$1/maps") &&
		dd if="/proc/$1/mem" of=/dev/null bs=64k iflag=skip_bytes,count_bytes status=none \
			skip=$((0x$start)) count=$((0x$end - 0x$start))
}

# record STATE DEPTH SAMPLES WALK...: write the file "recording". The file "group" names the
# subject's first process, and its process group.
record() {
	local status=0 recorder

	"$BUILD/judge/record" recording "$(IFS=, && echo "${*:4}")" "${period:-$usual_period}" \
		"$2" "$3" "${command[@]}" >group 2>messages &
	recorder=$!
	if warm_up "$1" && { [[ $1 = first ]] || fill_stack "$(<group)"; } &&
		{ [[ $1 != hidden ]] || all_hidden "$(<group)"; }; then
		kill -USR1 $recorder
	else
		kill $recorder
	fi
	while [[ ${meanwhile:-} ]] && alive; do
		"$meanwhile"
	done
	wait $recorder || { status=1 && cat messages; }
	kill -9 -- "-$(<group)" 2>/dev/null
	return $status
}

# measure REPORT SUBJECT STATE DEPTH SAMPLES WALK...: write the judge's report to a file, which must
# be given by its absolute path. It heeds these variables:
#
#   named      If it is set, the stacks go to REPORT.stacks.
#   only       Only the processes of this name are judged.
#   meanwhile  This command runs again and again during the recording.
#
# STATE is that of the tables:
#
#   warm    The tables are compiled.
#   first   They are empty, and the recording begins with the subject.
#   cold    They are dropped three times a second.
#   capped  Only a few chunks fit.
#   hidden  The kernel finds no unwind tables in the files, and has derived its rules.
measure() (
	local to=$1 max_stack=/proc/sys/kernel/perf_event_max_stack restore options=()
	shift

	rm -f "$to" "$to.stacks"
	restore="echo $(<$max_stack) >$max_stack; echo $(<"$tables_kb") >$tables_kb"
	subject "$1" && cd "$(mktemp -d)" || exit
	trap 'eval "$restore"; rm -rf "$PWD"' EXIT
	# The deferred walk goes as far as this allows, whatever the limit of the event is.
	echo "$3" >$max_stack || exit
	[[ $2 != capped ]] || { empty_tables && echo $small_cap_kb >"$tables_kb"; } || exit
	[[ $2 != first ]] || { files_of_command | xargs cat >/dev/null; empty_tables; } || exit
	[[ $2 != hidden ]] || hide_tables || exit
	[[ $2 != cold ]] || meanwhile=drop_tables
	record "${@:2}" || exit
	[[ ! ${only:-} ]] || options+=(-c "$only")
	[[ ! ${named:-} ]] || options+=(-n "$to.stacks")
	[[ ! -e /tmp/perf-$(<group).map ]] || options+=(-m "/tmp/perf-$(<group).map")
	"$judge" "${options[@]}" "${judging[@]}" recording >"$to"
)

# has_callers SUBJECT WALK: the named stacks in the output directory have each of the chains.
has_callers() {
	local chain status=0

	for chain in "${chains[@]}"; do
		awk -v walk="$2" -v chain="$chain" -v least="${least_whole:-99}" \
			-f "$(dirname "${BASH_SOURCE[0]}")/chains.awk" "$OUT/$1.stacks" || status=1
	done
	return $status
}
