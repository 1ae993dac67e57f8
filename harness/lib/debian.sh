# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packages of other Debian suites, fetched without touching the machine's own apt state.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# mirror LABEL: where apt's own settings find the archive with this label.
mirror() {
	local uri

	# shellcheck disable=SC2016
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p)
	[[ $uri ]] || die "apt knows no '$1' archive; run 'apt-get update'"
	printf '%s\n' "$uri"
}

# The suite that this machine runs.
host_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# The suite that the packages of "make deb" are for.
target_release() {
	local release=${RELEASE:-$(host_suite)}

	[[ ! ${RELEASE:-} || $release =~ ^(bookworm|trixie)$ ]] ||
		die "RELEASE=$release is neither bookworm (Debian 12) nor trixie (Debian 13)"
	[[ ! $ROOT || $release = "$(host_suite)" ]] ||
		die "RELEASE=$release needs a machine of that release, or of the architecture $ARCH"
	echo "$release"
}

# source_line SUITE: the sources.list line for a suite.
source_line() {
	local label=Debian

	[[ $1 != *-security ]] || label=Debian-Security
	printf 'deb [signed-by=%s] %s %s main\n' "$KEYRING" "$(mirror $label)" "$1"
}

# suite_apt SUITE TOOL ARGS...: apt-get or apt-cache, seeing only that suite.
suite_apt() {
	local dir=$OUTPUT/apt/$1 options

	options=(-o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::State=$dir" -o Dir::State::status=/dev/null -o "Dir::Cache=$dir"
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
	if [[ ! $(find "$dir/fresh" -mmin -60 2>/dev/null) ]]; then
		mkdir -p "$dir/lists/partial"
		source_line "$1" >"$dir/sources.list"
		apt-get "${options[@]}" -qq --error-on=any update >&2 || return
		touch "$dir/fresh"
	fi
	"$2" "${options[@]}" "${@:3}"
}

# source_tarball SUITE PACKAGE DIR: unpack a linux-source package's tarball into DIR.
source_tarball() {
	mkdir -p "$3" && (cd "$3" && suite_apt "$1" apt-get download "$2" &&
		dpkg-deb --fsys-tarfile ./*.deb |
		tar -x --strip-components=3 --wildcards './usr/src/linux-source-*.tar.xz' &&
		rm ./*.deb)
}

# mmdebstrap does not read apt's settings for reaching the mirror, such as a proxy, by itself.
apt_network_settings() { apt-config dump | grep -iE '^Acquire::(Check-|https?::)' || echo '#'; }

# extract DIR PACKAGES SUITE...: unpack packages and all that they need, without installing.
# They are for this machine, unless EXTRACT_ARCH names another Debian architecture.
extract() {
	local suite lines=()

	for suite in "${@:3}"; do
		lines+=("$(source_line "$suite")")
	done
	rm -rf "$1"
	mmdebstrap --variant=extract --mode=chrootless --include="$2" \
		--architectures="${EXTRACT_ARCH:-$(dpkg --print-architecture)}" \
		--aptopt="$(apt_network_settings)" "$3" "$1" "${lines[@]}"
}

# wrap DIR PROGRAM SCRIPT: write a script that runs a program of DIR with DIR's own libraries.
wrap() {
	local loader=("$1"/usr/lib/*-linux-gnu/ld-linux-*.so.?)

	printf '#!/bin/sh\nexec %s --library-path %s %s "$@"\n' \
		"${loader[0]}" "${loader[0]%/*}" "$1/usr/bin/$2" >"$3"
	chmod +x "$3"
}
