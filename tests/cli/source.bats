#!/usr/bin/env bats
# Lines, variables and returns, as -D, -V and -L show them.
# shellcheck disable=SC2016

load ../lib/common

# in_case NAME ARG...: runs probe on a case's program.
in_case() {
	run --separate-stderr "$PROBE" -x "$FIXTURES/cases/$1/app" "${@:2}"
}

# The definitions without their paths and offsets.
definitions() {
	sed -E 's| /[^ ]*:0x[0-9a-f]+||; s|probe_app/||' <<<"$output"
}

@test 'arguments have the names and types that perf gives them' {
	in_case struct-members -D 'ship o o->qty[2] o->to->city:string o->state:x o:u8 o->box[1].w o->box[0].w'
	assert_equal "$(definitions)" 'p:ship o=%di:x64 qty=+8(%di):s16 city=+0(+8(+24(%di))):string state=+0(%di):x32 o_u8=%di:u8 w=+40(%di):s32 w_1=+32(%di):s32'
	in_case bitfields -D 'apply f->mode f->tail'
	assert_equal "$(definitions)" 'p:apply mode=+4(%di):b3@1/32 tail=+8(%di):b5@40/64'
	in_case clone-constprop -D 'shift $params'
	assert_equal "$(definitions)" 'p:shift bias=\-42:s32 n=%di:s32'
}

@test 'a cast to a wider type does not show what lies beside the value' {
	in_case struct-members -D 'ship q=o->qty[0]:s64'
	assert_equal "$(definitions)" 'p:ship q=+4(%di):s16'
}

@test 'a wrong member lists the members, and a wrong variable the variables' {
	in_case struct-members -D 'ship o->qtty'
	assert_equal "$status" 234
	assert_contains "$stderr" $'o(type:order) has no member qtty.\nDid you mean qty?\nIts members are: state, qty, code, to, box'
	in_case struct-members -D 'ship order'
	assert_equal "$status" 254
	assert_contains "$stderr" "Failed to find 'order' in this function. The variables here are: o"
	in_case struct-members -D 'ship o.qty'
	assert_contains "$stderr" "must be referred by '->'"
	in_case struct-members -D 'ship o->qty[3]'
	assert_contains "$stderr" 'qty has 3 elements'
}

@test 'an unavailable variable says why, and where it is available' {
	in_case line-locals -D 'app.c:18 item'
	assert_contains "$stderr" 'It is available at add_up:7, add_up:8.'
	in_case line-locals -D 'app.c:16 i'
	assert_equal "$status" 254
	assert_contains "$stderr" "Failed to find the location of the 'i' variable at this address."
	assert_contains "$stderr" "its register has been reused since the function's entry"
	run "$PROBE" -x "$FIXTURES/matrix/gcc+-O2/app" -D 'shadows:4 shadowed'
	assert_contains "$output" 'it has to be computed, which a kept event cannot do and --trace can'
}

@test 'a line without code names the nearest lines with some' {
	in_case line-locals -D app.c:14
	assert_equal "$status" 237
	assert_contains "$stderr" 'app.c:12, app.c:13, app.c:15, app.c:16'
	in_case line-locals -D add_up:6
	assert_contains "$stderr" 'add_up:4, add_up:5, add_up:7, add_up:8'
}

@test 'a line is the same site however it is named, and a pattern that matches nothing fails' {
	in_case line-locals -D a=app.c:16 -D b=add_up:8 -D 'c=add_up;publish*' -D 'd=app.c;publish(item,sum);' -D e=add_up@app.c:8
	assert_equal "$(cut -d' ' -f2 <<<"$output" | uniq -c | awk '{ print $1 }')" 5
	in_case line-locals -D 'add_up;nothing*'
	assert_equal "$status" 237
	assert_contains "$stderr" 'No line matches the pattern'
}

@test 'an offset inside an instruction or past the function is refused' {
	in_case lock-entry -D hold+1
	assert_contains "$stderr" $'hold+1 is not an instruction boundary, and a probe there would corrupt the program.\nThe nearest instructions start at hold+0 and hold+3.'
	in_case lock-entry -D hold+400
	assert_contains "$stderr" $'Offset 400 is bigger than the size of hold\nThe function has 4 bytes.'
	in_case lock-entry -D hold+3
	in_case lock-entry -D "$(printf %#x $((${output##*:} - 1)))"
	assert_contains "$stderr" 'hold+2 is not an instruction boundary'
}

@test 'a value that the move past a locked instruction would change is refused' {
	in_case lock-entry -D 'hold count[0]'
	assert_equal "$status" 254
	assert_contains "$stderr" 'the value may change on the way'
}

@test 'a return probe is a real one in C, and the return instructions where that would crash' {
	in_case clone-cold -D 'admit%return $retval'
	assert_equal "$(definitions)" 'r:admit__return $retval'
	in_case cxx-throw -D 'twice%return $retval'
	assert_equal "$(definitions)" 'p:twice__return arg1=%ax:x64'
	in_case inline-nested -D 'emit%return'
	assert_contains "$stderr" 'an inlined copy has no return'
}

@test 'C++ names match with or without scope and parameters' {
	local -A sites=([put]=3 [net::put]=2 [disk::put]=1 ['net::put(int)']=1 [_ZN3net3putEi]=1 ['net::*']=2)
	for name in "${!sites[@]}"; do
		in_case cxx-overloads -D "$name"
		assert_equal "$name ${#lines[@]}" "$name ${sites[$name]}"
	done
}

@test 'sites whose parameters differ become events of their own' {
	in_case static-twins -D 'flush $params'
	assert_equal "$(definitions)" $'p:flush id=%di:s32\np:flush_1 sector=%di:s64 id=%si:s32'
	in_case static-twins -D 'flush@disk.c id'
	assert_equal "$(definitions)" 'p:flush id=%si:s32'
}

@test 'a misspelt function suggests the nearest, and an imported one its library' {
	in_case clone-part -D reprot
	assert_contains "$stderr" 'Did you mean report?'
	in_case clone-part -D printf
	assert_contains "$stderr" 'takes printf from a library'
}

@test '-V lists the variables, their ranges and the globals' {
	in_case struct-members -V ship
	assert_equal "$output" $'Available variables at ship\n\t@<ship+0>\n\t\tstruct order*\to'
	in_case line-locals -V app.c:16 --range
	assert_matches "$output" $'\\[VAL\\]\tlong int\titem\t@<add_up\\+\\[[0-9]+-[0-9]+\\]>'
	in_case pie-global -V tick --externs
	assert_contains "$output" $'\t\tint\tticks\n\t\tstruct config\tconfig'
	in_case line-locals -V app.c:16 --json
	assert_equal "$(jq -c 'select(.name == "i") | [.ctype, .available, .reason != null]' <<<"$output")" '["int",false,true]'
}

@test '-L numbers the lines that take a probe' {
	in_case line-locals -L add_up:5-8
	assert_equal "$output" "<add_up@$FIXTURES/cases/line-locals/app.c:5>
      5  		long item = items[i];
         
      7  		sum += item;
      8  		publish(item, sum);"
}

@test '-L numbers a line that only an inlined copy has' {
	local build
	cd "$BATS_TEST_TMPDIR"
	cat >pick.c <<-'EOF'
		volatile int known, sink;
		void pick(int n) {
			if (__builtin_constant_p(n))
				known = 1;
			else
				sink = n;
		}
	EOF
	echo 'void pick(int), (*volatile far)(int) = pick; int main(void) { pick(3); far(4); }' >main.c
	# With ThinLTO the copy is in another unit, and nothing in the function's own shows that.
	for build in 'gcc -include' 'clang -include' 'gcc -gsplit-dwarf -include' 'clang -flto=thin -fuse-ld=lld'; do
		$build pick.c main.c -O2 -g -o app
		run -0 "$PROBE" -x ./app -L pick
		assert_contains "$build $output" $'      2  known = 1;\n'
		assert_contains "$build $output" $'      4  sink = n;\n'
	done
}

@test '-L shows CRLF, Latin-1 and a last line without a newline as they are, and finds a moved source' {
	cd "$BATS_TEST_TMPDIR"
	printf 'int main(void)\r\n{\r\n\treturn 0; /* caf\xe9 */\r\n}' >odd.c
	gcc -g odd.c -o odd
	mkdir tree && mv odd.c tree
	run "$PROBE" -x ./odd -L main
	assert_contains "$output" 'Name the root of its source tree with -s DIR'
	"$PROBE" -x ./odd -s tree -L main | tail -n +2 | cut -b 10- >shown
	cmp shown <(cat tree/odd.c && echo)
	assert_equal "$("$PROBE" -x ./odd -s tree -L main --json | jq -c .text | head -n 2 | xargs)" 'int main(void) {'
}

@test 'kernel arguments work by name in vmlinux and in a module' {
	local root
	root=$(fetch 6.12)
	run "$PROBE" -k "$root/vmlinux" -D 'vfs_write count file->f_path.dentry->d_name.name:string buf:ustring'
	assert_matches "$output" '^p:probe/vfs_write vfs_write\+0 count=%dx:x64 name=\+0\(\+40\(\+[0-9]+\(%di\)\)\):string buf_ustring=\+0\(%si\):ustring$'
	run "$PROBE" -k "$root/vmlinux" -m "$(find "$root/usr/lib/debug" -name loop.ko)" -D 'lo_ioctl cmd max_part'
	assert_equal "$output" 'p:probe/lo_ioctl loop:lo_ioctl+0 cmd=%dx:x32 max_part=@max_part+0:s32'
}

@test 'a function whose head is always inlined returns through its split-off part' {
	run --separate-stderr "$PROBE" -k "$(fetch 6.12)/vmlinux" -D 'link_path_walk%return'
	assert_matches "$output" '^r:probe/link_path_walk__return link_path_walk\.part\.[a-z0-9.]+\+0$'
}

@test 'Go indexes the array that a pointer leads to' {
	in_case go-return -D 'main.mark rungs[2]'
	assert_equal "$(definitions)" 'p:main_mark rungs=+16(%ax):s64'
}

@test '-V spells types and C++ sites as perf does' {
	cd "$BATS_TEST_TMPDIR"
	echo 'namespace ns { int f(int (*call)(int), int (*rows)[3]) { char text[4] = ""; return *text; } } int main() {}' >app.cc
	g++ -g app.cc -o app
	run -0 "$PROBE" -x ./app -V f
	assert_matches "$output" $'\t@<f\\+[0-9]+>\n'
	assert_contains "$output" $'\t\t(function_type)*\tcall\n\t\tchar[]\ttext\n\t\tint[]*\trows'
}

@test '-V and -L exit with 254 for a missing point or missing debug data' {
	cd "$BATS_TEST_TMPDIR"
	in_case struct-members -V nosuch
	assert_equal "$status" 254
	gcc -x c - -o bare <<<'int main(void) {}'
	run -254 "$PROBE" -x ./bare -V main
	run -254 "$PROBE" -x ./bare -L main
}

@test 'a type that only the kernel may know reaches it, whatever the size of the value' {
	in_case struct-members -D 'ship q=o->qty[0]:novel'
	assert_equal "$(definitions)" 'p:ship q=+4(%di):novel'
	in_case struct-members -D 'ship q=o->state:string'
	assert_contains "$stderr" 'Failed to cast into string: o->state('
}

@test "an offset in inlined code sees the named function's variables, and not a global namesake" {
	local site
	cd "$BATS_TEST_TMPDIR"
	cat >app.c <<-'EOF'
		volatile int n, sink;
		static inline __attribute__((always_inline)) void inner(int v) { sink = v; }
		void outer(int v, int n) { sink = 1; inner(n); sink = n + v; }
		int main(void) {}
	EOF
	gcc -O2 -g app.c -o app
	site=$("$PROBE" -x ./app -V inner --json | jq -r .site)
	run -0 "$PROBE" -x ./app -D "$site n v \$params"
	assert_equal "$(definitions)" 'p:outer n=%si:s32 v=%si:s32 v_1=%si:s32'
}

@test 'a global that the debug data only declares, and in another unit, is found' {
	cd "$BATS_TEST_TMPDIR"
	echo 'int main(void) {}' >app.c
	echo 'extern short ticks; int peek(void) { return ticks; }' >user.c
	gcc -c -x c - -o owner.o <<<'short ticks = 1;'
	gcc -g app.c user.c owner.o -o app
	run -0 "$PROBE" -x ./app -D 'main ticks'
	assert_matches "$output" ' ticks=\+[0-9]+\(%ip\):s16$'
}

# built LANGUAGE FLAGS: compiles standard input to ./built, in the test's own folder.
built() {
	cd "$BATS_TEST_TMPDIR" && gcc -g -w -x "$1" - "${@:2}" -o built
}

@test 'a name never means a namesake: an extern in a block, an inherited static, a twin struct' {
	built c++ <<<'int count; struct B { static int count; }; int B::count; struct D : B { int m(); };
		int D::m() { return count; } int main() { return D().m(); }'
	run -0 "$PROBE" -x ./built -D 'D::m n=B::count'
	assert_equal "$("$PROBE" -x ./built -D 'D::m n=count')" "$output"
	built c <<<$'int x; int main(int x) { {\nextern int x;\nreturn x; } }'
	assert_matches "$("$PROBE" -x ./built -D 'main:2 x')" ' x=\+[0-9]+\(%ip\)'
	echo 'struct s { int id; } one;' >one.c
	echo 'struct s { long a; int id; } two;' >two.c
	built c one.c two.c <<<'struct s; int main(struct s *p) { return !p; }'
	run ! "$PROBE" -x ./built -D 'main p->id'
	assert_contains "$output" 'no one definition'
}

@test 'the calling convention is not assumed where it does not hold' {
	built c <<<'struct __attribute__((packed)) p { char c; int i; }; struct p packed(int n) { return (struct p){ n }; }
		int complex(_Complex float z, int n) { return n; } __attribute__((ms_abi)) int other(int n) { return n; } int main() {}'
	for function in packed complex other; do
		run ! "$PROBE" -x ./built -D "$function n %ax"
		assert_contains "$output" 'not been stored yet'
	done
}

@test 'no probe goes on an exchange that the kernel would skip' {
	built c -O2 <<<'void swap(void) { __asm__("xchg %rax, %r8"); } int main() {}'
	assert_equal "$("$PROBE" -x ./built --json -D swap | jq .offset)" 2
}

@test "a class's constant is found without a definition, and only through its class" {
	local compiler
	cd "$BATS_TEST_TMPDIR"
	cat >app.cc <<-'EOF'
		int limit = 1;
		namespace ns { struct B { static const int limit = -7; struct In { static constexpr short depth = 300; }; }; }
		struct D : ns::B { int m(); static int s(); };
		int D::m() { return limit; }
		int D::s() { return limit; }
		int main() { ns::B::In in; return D().m() + D::s() + in.depth; }
	EOF
	for compiler in g++ 'g++ -gdwarf-4' clang++; do
		$compiler -g app.cc -o app
		run -0 "$PROBE" -x ./app -D 'D::m limit' -D 'D::s limit' -D 'main a=ns::B::limit b=In::depth'
		assert_equal "$(definitions)" $'p:m limit=\\-7:s32\np:s limit=\\-7:s32\np:main a=\\-7:s32 b=\\300:s16'
		assert_matches "$("$PROBE" -x ./app -D 'main limit')" 'limit=[-+][0-9]+\(%ip\)'
		run -254 "$PROBE" -x ./app -D 'main depth'
	done
}

@test "the line of a function's name is its entry" {
	built c <<<$'int f(int a,\n\tint b)\n{\n\treturn a + b;\n}\nint main() {}'
	assert_equal "$("$PROBE" -x ./built -D 'f=@<stdin>:1 b')" "$("$PROBE" -x ./built -D 'f b')"
	in_case line-locals -L app.c
	assert_matches "$output" $'^<[^\n]*app.c:0>\n.*\n      8  [^\n]* add_up\\('
}

# returns FILE: the kind of probe that a kept event puts on the returns of middle().
returns() {
	"$PROBE" -x "$1" -D 'middle%return $retval' | cut -c1 | uniq
}

@test 'a C function gets no return probe if a library that it may call throws' {
	cd "$BATS_TEST_TMPDIR"
	echo 'int inner(int); int middle(int n) { return inner(n) + 1; }' >middle.c
	echo 'int deep(int); int inner(int n) { return deep(n); }' >inner.c
	gcc -shared -fPIC -x c - -o libdeep.so <<<'int deep(int n) { return n; }'
	gcc -shared -fPIC inner.c -L. -ldeep -Wl,-rpath,'$ORIGIN' -o libinner.so
	mkdir elsewhere
	gcc -O2 -shared -fPIC middle.c -L. -linner -Wl,-rpath,'$ORIGIN/..' -o elsewhere/linked.so
	gcc -O2 -shared -fPIC middle.c -o plugin.so
	cd elsewhere
	assert_equal "$(returns ./linked.so) $(returns ../plugin.so)" 'r p'
	g++ -shared -fPIC -x c++ - -o ../libdeep.so <<<'extern "C" int deep(int n) { throw n; }'
	assert_equal "$(returns ./linked.so)" p
	rm ../libdeep.so
	assert_equal "$(returns ./linked.so)" p
}

@test "a return is followed into the function's own split-off part, and no other's" {
	built c++ -O2 <<<'extern "C" void pthread_exit(void *); void fail(int n) { pthread_exit(0); }
		#define PART(f, name) __attribute__((noipa)) int f(int) __asm__(name); int f(int n) { void (*volatile p)(int) = fail; p(n); return n; }
		PART(a, "own.part.0") PART(b, "shorter.part.0") PART(c, "long.part.0") PART(d, "sane.part.0")
		extern "C" { int own(int n) { return a(n + 1); } int shorte(int n) { return b(n + 1); }
		int longer(int n) { return c(n + 1); } int same(int n) { return d(n + 1); } } int main() {}'
	assert_equal "$("$PROBE" -x ./built --json -D 'own%return $retval' | jq -r .function)" own.part.0
	for function in shorte longer same; do
		run -237 "$PROBE" -x ./built -D "$function%return \$retval"
		assert_contains "$output" 'it ends by jumping to another function'
	done
}

@test 'a .dwp package is read, or refused with the reason' {
	cd "$BATS_TEST_TMPDIR"
	echo 'int main(int count, char **words) { return count; }' >app.c
	clang -O2 -g -gsplit-dwarf -c app.c && clang app.o -o app && llvm-dwp app.dwo -o app.dwp && rm app.dwo
	run "$PROBE" -x ./app -D 'main count'
	if pkg-config --atleast-version=0.191 libdw; then
		assert_equal "$(definitions)" 'p:main count=%di:s32'
	else
		assert_equal "$status" 195
		assert_contains "$output" 'app.dwp takes elfutils 0.191 or later'
	fi
	run -0 "$PROBE" -x ./app -D main
}

@test "clang -O0: a class by value hides no parameter, and neither does one of a pack another" {
	cd "$BATS_TEST_TMPDIR"
	echo 'struct S { ~S() {} int v; }; int f(S s, int n) { asm("" ::: "rdi"); return s.v + n; }
		template <class... A> int pack(A... rest) { return 0; } int main() { return f(S(), pack(1, 2L)); }' >app.cc
	clang++ -w -g app.cc -o app
	run -0 "$PROBE" -x ./app -D 'f n' -D 'pack $params'
	assert_matches "$(definitions)" $'^p:f n=-[0-9]+\\(%bp\\):s32\np:pack rest=[^ ]*:s32 rest_1=[^ ]*:s64$'
}

@test "a glob's returns pass over labels, and a jump to a kernel function's entry is a call" {
	run -0 "$PROBE" -k "$(fetch 6.12)/vmlinux" -D 'ftrace_ca*%return' -D io_tx_ubuf_complete%return
	assert_contains "$output" 'a label within another function'
	assert_contains "$output" ' io_tx_ubuf_complete+0'
}

@test "an entry of a location list that libdw cannot decode hides none of the others" {
	local version right
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '__attribute__((noipa)) long g(long n) { return n; }' '__attribute__((noipa)) long f(long c) {' \
		'g(1);' 'g(2);' 'return g(c) + 1; }' 'int main(int n, char **v) { return f(n); }' >app.c
	for version in 4 5; do
		gcc -O2 "-gdwarf-$version" -dA -S app.c
		gcc app.s -o app
		right=$("$PROBE" -x ./app -D 'f:2 c')
		assert_matches "$right" ' c=%b[xp]:s64$'
		# The first entry of c becomes DW_OP_GNU_uninit.
		sed -i '/0x55.*DW_OP_reg5/s/0x55/0xf0/' app.s
		gcc app.s -o app
		assert_equal "$("$PROBE" -x ./app -D 'f:2 c')" "$right"
	done
}
