# Cache builders that unpack Debian packages. Each fills $out; see `provide` in fetch.
# shellcheck disable=SC2154 # fetch sets $out and $setup

# Modules whose debug files are kept. All of them together would take 5 GB a kernel.
debug_modules=(pcspkr loop i915 xfs ext4 dummy)

# apt_open ARCHITECTURE [SUITE...]: points apt at package lists of our own, in the current folder.
# That needs no root, leaves the host's architectures alone, and never meets a stale list. Suites
# take the place of the host's, come from the same archive, and the first is preferred.
apt_open() {
	local archive suite
	mkdir -p apt/lists/partial apt/archives/partial
	touch apt/status
	apt_options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
		-o "Dir::State=$PWD/apt" -o "Dir::State::status=$PWD/apt/status"
		-o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
	if (($# > 1)); then
		# shellcheck disable=SC2016 # apt expands this
		archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
			'Release: bookworm' 'Identifier: Packages' | sed -n 1p)
		for suite in "${@:2}"; do
			echo "${apt_type:-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $suite main"
		done >apt/sources.list
		apt_options+=(-o "Dir::Etc::sourcelist=$PWD/apt/sources.list" -o Dir::Etc::sourceparts=-)
	fi
	# One unreachable source must not stop the others from serving.
	apt-get "${apt_options[@]}" update || true
	(($# == 1)) || apt_options+=(-o "APT::Default-Release=$2")
}

# apt_dependencies PACKAGE REGEX: prints those that match, and fails if none does.
apt_dependencies() {
	apt-cache "${apt_options[@]}" -q=0 depends "$1" | awk '/Depends:/ { print $2 }' | grep -E "$2"
}

# unpack PACKAGE FOLDER [PATTERN...]
unpack() {
	apt-get "${apt_options[@]}" download "$1"
	dpkg-deb --fsys-tarfile "$1"_*.deb |
		tar -x -C "$2" --keep-directory-symlink --no-same-owner --wildcards "${@:3}"
	rm "$1"_*.deb
}

# Gives $out a merged /usr like the host's, so that it can lie over the host's root in a guest.
merge_usr() {
	local folder
	for folder; do
		mkdir -p "$out/usr/$folder"
		ln -s "usr/$folder" "$out/$folder"
	done
}

link_build_ids() {
	local debug=$out/usr/lib/debug file id
	while read -r file; do
		id=$(readelf -n "$debug/$file" | awk '/Build ID/ { print $3 }')
		mkdir -p "$debug/.build-id/${id:0:2}"
		ln -sf "../../$file" "$debug/.build-id/${id:0:2}/${id:2}.debug"
	done < <(find "$debug" -type f -printf '%P\n')
}

# Completes the kernel root in $out, for the release $1.
finish_kernel_root() {
	if [[ -d $out/usr/lib/debug ]]; then
		link_build_ids
		ln -s "usr/lib/debug/boot/vmlinux-$1" "$out/vmlinux"
	fi
	echo "$1" >"$out/release"
	PATH=$PATH:/usr/sbin depmod -b "$out" "$1"
}

# debian_kernel ARCHITECTURE METAPACKAGE
debian_kernel() {
	local package kept
	"$setup/install" guest
	apt_open "$1"
	package=$(apt_dependencies "$2" ^linux-image)
	merge_usr lib
	unpack "$package" "$out"

	mapfile -t kept < <(for module in "${debug_modules[@]}"; do
		find "$out/usr/lib/modules" -name "$module.ko*" -printf "*/$module.ko\n"
	done)
	unpack "$package-dbg" "$out" '*/vmlinux*' '*/.build-id/*' "${kept[@]}"
	find "$out/usr/lib/debug" -xtype l -delete
	find "$out/usr/lib/debug" -type d -empty -delete
	finish_kernel_root "${package#linux-image-}"
}

# debian_kernel_of SUITE...: the kernel of another release, without its debug files.
debian_kernel_of() {
	local package part release
	"$setup/install" guest
	apt_open amd64 "$@"
	package=$(apt_dependencies linux-image-amd64 '^linux-image-[0-9]')
	release=${package#linux-image-}
	merge_usr lib
	for part in "$package" $(apt_dependencies "$package" '^linux-(base|binary|modules)-[0-9]'); do
		unpack "$part" "$out"
	done
	# Newer packages leave this copy to their scripts.
	[[ -e $out/boot/vmlinuz-$release ]] ||
		install -D "$out/usr/lib/modules/$release/vmlinuz" "$out/boot/vmlinuz-$release"
	finish_kernel_root "$release"
}

debian_linux_source() {
	"$setup/install" guest
	apt_open amd64
	unpack linux-source-6.12 . '*/linux-source-6.12.tar.xz'
	tar -x -I 'xz -T0' -f usr/src/linux-source-6.12.tar.xz -C "$out" --strip-components=1 --no-same-owner
}

# debian_source PACKAGE
debian_source() {
	apt_type=deb-src apt_open amd64 bookworm
	apt-get "${apt_options[@]}" source --download-only "$1"
	tar -x -f ./*.orig.tar.*[z2] -C "$out" --strip-components=1 --no-same-owner
}

# unpack_system PACKAGE...: with all that they depend on.
unpack_system() {
	local package
	apt-get "${apt_options[@]}" install -y --download-only --no-install-recommends "$@"
	merge_usr bin sbin lib
	for package in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x -C "$out" --keep-directory-symlink --no-same-owner
	done
}

# Debian unstable's, with a script that runs it on its own libraries.
debian_bpftrace() {
	apt_open amd64 sid
	unpack_system bpftrace
	rm -r "${out:?}"/usr/share
	cat >"$out/bpftrace" <<-'EOF'
		#!/bin/sh
		lib=${0%/*}/usr/lib/x86_64-linux-gnu
		exec "$lib/ld-linux-x86-64.so.2" --library-path "$lib" "${0%/*}/usr/bin/bpftrace" "$@"
	EOF
	chmod +x "$out/bpftrace"
}

# A root in which to build with the newest compilers and libraries.
debian_unstable() {
	local packages
	mapfile -t packages < <(cat "$setup"/{build,unstable}.packages)
	apt_open amd64 sid
	merge_usr lib64
	unpack_system "${packages[@]}"
	ln -s gcc "$out/usr/bin/cc"
	mkdir -p "$out"/{dev,mnt,proc,tmp}
}

# debian_userland ARCHITECTURE: the guest's programs and the libraries that probe is built against.
debian_userland() {
	local packages link
	mapfile -t packages < <(grep -h -- '-dev$' "$setup/build.packages"; cat "$setup/userland.packages")
	apt_open "$1"
	unpack_system "${packages[@]}"
	ln -s mawk "$out/usr/bin/awk"
	# A cross linker would follow absolute links out of the sysroot.
	while read -r link; do
		ln -sfnr "$out$(readlink "$link")" "$link"
	done < <(find "$out/usr/lib" -lname '/*')
	# In the guest these would hide the host's own.
	rm -rf "${out:?}"/{etc,root,home,tmp,var}
}

# redis_server SOURCE
redis_server() {
	cp -r "$1" redis
	make -s -j"$(nproc)" -C redis/src redis-server MALLOC=libc OPTIMIZATION=-O1 &>make.log || {
		tail make.log
		return 1
	}
	cp redis/src/redis-server "$out"
}

# The newest that run on Debian 12, as bin/go, bin/rustc and bin/clang++.
debian_compilers() {
	local package
	apt_open amd64
	for package in rustc-web rust-web-gdb libstd-rust-web-dev $(apt_dependencies libstd-rust-web-dev ^libstd-rust) \
		clang-19 libclang-cpp19 libclang-common-19-dev libc++-19-dev libc++abi-19-dev libunwind-19-dev; do
		unpack "$package" "$out"
	done
	for package in $({ apt_dependencies "$(apt_dependencies libstd-rust-web-dev ^libstd-rust)" ^libllvm; echo libllvm19; } | sort -u); do
		unpack "$package" "$out"
	done
	apt_open amd64 sid
	package=$(apt_dependencies golang-go '^golang-[0-9.]+-go$')
	unpack "$package" "$out"
	unpack "${package%go}src" "$out"

	mkdir "$out/bin"
	ln -sr "$out"/usr/lib/go-*/bin/go "$out/bin/go"
	for package in rustc:usr/bin/rustc clang++:usr/lib/llvm-19/bin/clang++; do
		# shellcheck disable=SC2016 # for the script to expand
		printf '#!/bin/sh\nroot=${0%%/*}/..\nLD_LIBRARY_PATH=$root/%s exec "$root/%s" "$@"\n' \
			usr/lib/x86_64-linux-gnu "${package#*:}" >"$out/bin/${package%:*}"
		chmod +x "$out/bin/${package%:*}"
	done
}

# Debian's nginx with debug data, for which not every mirror has a package.
debian_nginx() {
	apt_type=deb-src apt_open amd64 bookworm
	apt-get "${apt_options[@]}" source nginx
	cd nginx-*/ || return
	./configure --with-cc-opt=-O2 --without-http_rewrite_module --without-http_gzip_module \
		--without-http_{proxy,fastcgi,uwsgi,scgi,grpc,memcached,ssi}_module >/dev/null
	make -s -j"$(nproc)" -f objs/Makefile binary >/dev/null
	cp objs/nginx "$out"
}
