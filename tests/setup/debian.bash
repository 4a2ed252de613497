# Cache builders that unpack Debian packages. Each fills $out; see `provide` in fetch.
# shellcheck disable=SC2154 # fetch sets $out and $setup

# Modules whose debug files are kept. All of them together would take 5 GB a kernel.
debug_modules=(pcspkr loop i915 xfs ext4 dummy)

# Points apt at package lists of our own for the architecture $1, in the current folder. That
# needs no root, leaves the host's architectures alone, and never meets a stale list.
apt_open() {
	mkdir -p apt/lists/partial apt/archives/partial
	touch apt/status
	apt_options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
		-o "Dir::State=$PWD/apt" -o "Dir::State::status=$PWD/apt/status"
		-o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
	# One unreachable source must not stop the others from serving.
	apt-get "${apt_options[@]}" update || true
}

# Prints the versioned package that the kernel metapackage $1 stands for.
apt_kernel_package() {
	apt-cache "${apt_options[@]}" -q=0 depends "$1" | awk '/Depends: linux-image/ { print $2 }' | grep .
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
	link_build_ids
	echo "$1" >"$out/release"
	ln -s "usr/lib/debug/boot/vmlinux-$1" "$out/vmlinux"
	PATH=$PATH:/usr/sbin depmod -b "$out" "$1"
}

# debian_kernel ARCHITECTURE METAPACKAGE
debian_kernel() {
	local package kept
	"$setup/install" guest
	apt_open "$1"
	package=$(apt_kernel_package "$2")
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

debian_linux_source() {
	"$setup/install" guest
	apt_open amd64
	unpack linux-source-6.12 . '*/linux-source-6.12.tar.xz'
	tar -x -I 'xz -T0' -f usr/src/linux-source-6.12.tar.xz -C "$out" --strip-components=1 --no-same-owner
}

# debian_userland ARCHITECTURE: the guest's programs and the libraries that probe is built against.
debian_userland() {
	local packages package link
	mapfile -t packages < <(grep -h -- '-dev$' "$setup/build.packages"; cat "$setup/userland.packages")
	apt_open "$1"
	apt-get "${apt_options[@]}" install -y --download-only --no-install-recommends "${packages[@]}"
	merge_usr bin sbin lib
	for package in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x -C "$out" --keep-directory-symlink --no-same-owner
	done
	ln -s mawk "$out/usr/bin/awk"
	# A cross linker would follow absolute links out of the sysroot.
	while read -r link; do
		ln -sfnr "$out$(readlink "$link")" "$link"
	done < <(find "$out/usr/lib" -lname '/*')
	# In the guest these would hide the host's own.
	rm -rf "${out:?}"/{etc,root,home,tmp,var}
}
