# SPDX-License-Identifier: GPL-2.0
# Each target is a script in harness/. "make help" lists them.

# What the user typed is text: make must not expand it, here or in the environment.
TEXT := CMD EVENT KSRC PATCH CONFIG RELEASE BOOT ONLY TEST MODE SUBJECTS GUEST_CPU ARCH LINUX
$(foreach name,$(TEXT),$(eval override $(name) := $$(value $(name))))
export $(TEXT) KERNEL TIMEOUT ACCEL JOBS SAMPLES SEED MINUTES SIGNOFF
MAKEOVERRIDES :=

.NOTPARALLEL:
.PHONY: help tree save series kernel perf selftests run shell profile trace test test-full \
	selftest lint soak fuzz interop bench dist deb check-series check-builds check-deb clean

define HELP
make profile [CMD='...'] [MODE=defer|immediate|dwarf]
                             record CMD with call chains; report and flame graph
make trace EVENT=sys:event [CMD='...']
                             print each event of CMD with its user stack
make run CMD='...'           run one command as root in the guest
make shell                   a root shell in the guest
make test [ONLY=regex]       the linters and the quick suites, or any suites that match
make test-full               the linters and all suites; it resumes if it was interrupted
make selftest TEST=regex     rebuild, and boot only the selftests that match
make lint                    the linters alone
make soak [SAMPLES=n SEED=n] the long self-checking soaks of both walks
make fuzz [MINUTES=n]        fuzz the table parsers, and the rules for generated code
make interop                 mainline's perf on our kernel
make bench [ONLY=regex]      the figures of docs/performance.md
make series [SIGNOFF=1]      write build/series/*.patch, for git am, and the cover letter
make dist                    a tarball of the series, in build/dist
make deb [CONFIG=cloud|rt|file] [RELEASE=bookworm|trixie]
                             kernel, header and perf packages, in build/deb
make check-series [ONLY=regex]
                             compile at each patch; boot and test at the stops that match
make check-builds [ONLY=regex]
                             compile in other configurations, with clang, and for arm64
make check-deb [ONLY=regex]  install the packages into a fresh Debian, and test them there
make tree                    assemble build/linux: the base with the series applied
make save [PATCH=name]       bring edits in build/linux back into the repository
make kernel, perf, selftests build just that
make clean                   remove what was built, but not the trees

ARCH=name              x86_64 or arm64; this machine's by default
LINUX=name             6.12, the default; or mainline, which is 7.3 and builds in build/mainline
KSRC=tree-or-tarball   the Linux to start from, whose version sets LINUX; Debian's by default
KERNEL=name            default, off, base, btf; or debug, kcsan, rt, nopreempt, up, 64k, joined with +
ACCEL=name             kvm, tcg, mttcg or icount; kvm where it works, else tcg
TIMEOUT=seconds        for the guest; 600 by default
BOOT='...'             more for the guest kernel's command line
GUEST_CPU=model        the CPU that QEMU emulates, such as Skylake-Client
SUBJECTS=regex         the programs of the runtimes, accuracy-rest and hidden-tables suites, and
                       of the wholeness and hidden benchmarks
JOBS=n                 for the builds and the suites; the number of cores by default
endef

help:
	@: $(info $(HELP))

tree:
	@harness/build/assemble.sh

save series dist:
	@harness/commands/$@.sh

kernel: tree
	@harness/build/kernel.sh "$${KERNEL:-default}"

perf: tree
	@harness/build/perf.sh

selftests: tree
	@harness/build/selftests.sh $(findstring 64k,$(KERNEL))

run: kernel perf
	@harness/commands/run.sh "$$CMD"

shell: kernel perf
	@harness/commands/run.sh

profile trace interop: kernel perf
	@harness/commands/$@.sh

soak: kernel perf selftests
	@harness/commands/soak.sh

test fuzz bench deb check-series check-builds: tree
	@harness/commands/$@.sh

test-full: tree
	@harness/commands/test.sh full

check-deb: tree
	@harness/commands/test.sh deb

selftest: kernel selftests
	@harness/commands/selftest.sh

lint: tree
	@ONLY=^lint harness/commands/test.sh

clean:
	rm -rf $(foreach build,build build/arm64 build/mainline build/mainline/arm64, \
		$(addprefix $(build)/,obj perf perf-base perf-deb \
		bin libexec unwind-tools selftests* host out log series check check-deb kselftests deb dist))

ifneq ($(filter run,$(MAKECMDGOALS)),)
$(if $(CMD),,$(error make run needs CMD='a command'))
endif
ifneq ($(filter selftest,$(MAKECMDGOALS)),)
$(if $(TEST),,$(error make selftest needs TEST=name, such as TEST=files_test))
endif
ifneq ($(filter trace,$(MAKECMDGOALS)),)
$(if $(EVENT),,$(error make trace needs EVENT=system:event))
endif
