# Cache builders that compile Linux's source. Each fills $out; see `provide` in fetch.
# shellcheck disable=SC2154 # fetch sets $out and $setup

# Runs make in the background of the machine's other work, silent unless it fails.
build() {
	nice -n 19 make -j"$(nproc)" "$@" &>make.log || {
		tail -n 40 make.log
		return 1
	}
}

configure_multi() {
	local wanted=$setup/../kernel/config
	build -C linux tinyconfig
	(cd linux && scripts/kconfig/merge_config.sh -m .config "$wanted" >/dev/null)
	build -C linux olddefconfig
	if grep '^CONFIG_' "$wanted" | grep -vxFf linux/.config; then
		echo "These lines of tests/kernel/config did not take effect"
		return 1
	fi
}

# multi_kernel SOURCE
multi_kernel() {
	local release debug=$out/usr/lib/debug
	"$setup/install" build kernel
	# patch replaces the files that it changes, so the links leave the source as it was.
	cp -al "$1" linux
	cat "$setup"/../kernel/*.patch | patch -s -p1 -d linux
	configure_multi
	build -C linux bzImage modules

	release=$(<linux/include/config/kernel.release)
	merge_usr lib
	install -D linux/arch/x86/boot/bzImage "$out/boot/vmlinuz-$release"
	install -m 644 linux/.config "$out/boot/config-$release"
	install -D -m 644 linux/vmlinux "$debug/boot/vmlinux-$release"
	build -C linux modules_install DEPMOD=true INSTALL_MOD_PATH="$out" INSTALL_MOD_STRIP=1
	build -C linux modules_install DEPMOD=true INSTALL_MOD_PATH="$debug"
	rm "$out/lib/modules/$release/build" "$debug/lib/modules/$release"/{build,modules.*}
	finish_kernel_root "$release"
}

# perf_program SOURCE
perf_program() {
	"$setup/install" build kernel
	mkdir objects
	build -C "$1/tools/perf" O="$PWD/objects" WERROR=0 NO_JEVENTS=1 NO_LIBPYTHON=1 NO_LIBPERL=1 \
		NO_SLANG=1 NO_JVMTI=1 NO_LIBLLVM=1 NO_SHELLCHECK=1 BUILD_BPF_SKEL=0 perf
	# Without these perf still builds, but cannot probe by source or show events.
	objects/perf check feature dwarf,libtraceevent
	cp objects/perf "$out"
}
