#!/usr/bin/env bats
# Each call and each run of a line passes one site. gdb counts, with a breakpoint at each.
# shellcheck disable=SC2016

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# hits PROGRAM POINT...: prints POINT=COUNT for each, from one run.
hits() {
	local point counter=0
	{
		echo starti
		for point in "${@:2}"; do
			echo "set \$n$((++counter)) = 0"
			"$PROBE" -x "$1" --json -D "$point" | jq -r --arg n "\$n$counter" \
				'"break *((char *)\u0027\(.function)\u0027 + \(.offset)) if ++\($n) < 0"'
		done
		echo continue
		counter=0
		for point in "${@:2}"; do
			printf '%s\n' "echo counted $point=" "print \$n$((++counter))"
		done
	} >script
	gdb -nx -q -batch -iex 'set debuginfod enabled off' -x script "$1" 2>&1 |
		sed -nE 's/^counted (.*=).* = /\1/p' | xargs
}

@test 'a function that opens with a loop counts calls, inlined or not' {
	local compiler
	for compiler in 'gcc -O2' 'gcc -Os' 'clang -Os' 'clang -O1'; do
		$compiler -g -fcf-protection=none "$ROOT/tests/programs/once/entry.c" -o app
		assert_equal "$compiler $(hits ./app drain gcd compare machine spin poke drain%return drain:3)" \
			"$compiler drain=2 gcd=1 compare=3 machine=1 spin=2 poke=4 drain%return=2 drain:3=5"
	done
}

@test 'an alias that spans only the start of a function does not hide its loop' {
	cat >app.c <<-'EOF'
		__attribute__((noinline)) void drain(volatile int *left) { do --*left; while (*left); }
		__asm__(".globl dr; .type dr, @function; .set dr, drain; .size dr, 2");
		int main(void) { int left = 5; drain(&left); left = 3; drain(&left); }
	EOF
	gcc -O2 -g -fcf-protection=none app.c -o app
	assert_equal "$(hits ./app drain drain%return)" 'drain=2 drain%return=2'
	strip -g app
	assert_equal "$(hits ./app drain drain%return)" 'drain=2 drain%return=2'
}

@test "an inlined function whose result ends its caller's loop counts each call" {
	local compiler
	for compiler in 'gcc -O1' 'gcc -O2' 'clang -O2'; do
		$compiler -g -fcf-protection=none "$ROOT/tests/programs/once/entry.c" -o app
		assert_equal "$compiler $(hits ./app poll_once)" "$compiler poll_once=6"
	done
}

@test 'an inlined function with a result and a loop of its own counts calls' {
	local level
	for level in -O1 -O2 -Os; do
		gcc $level -g -fcf-protection=none "$ROOT/tests/programs/once/entry.c" -o app
		assert_equal "$level $(hits ./app shrink)" "$level shrink=1"
	done
}

@test 'an inlined call that gcc has repeated counts each time, and only once' {
	local flags
	for flags in -O1 -O2 -O3 -Os '-O2 -gdwarf-4' '-O2 -gsplit-dwarf'; do
		# shellcheck disable=SC2086
		gcc -g $flags "$ROOT/tests/programs/once/repeats.c" -o app
		assert_equal "$flags $(hits ./app release step note skip)" "$flags $(./app)"
	done
	assert_equal "$("$PROBE" -x ./app -D 'step round' | cut -d' ' -f3 | xargs -d'\n')" \
		'round=\0:s32 round=\1:s32 round=\2:s32 round=\3:s32'
}

@test 'what such a loop changes is unavailable, and its calls are not timed' {
	gcc -Os -g -fcf-protection=none "$ROOT/tests/programs/once/entry.c" -o app
	assert_contains "$("$PROBE" -x ./app -D 'drain mark')" ' mark=%si:s32'
	assert_equal "$("$PROBE" -x ./app -V drain | tail -n +3)" $'\t\tint\tmark'
	run -254 "$PROBE" -x ./app -D 'drain left'
	assert_contains "$output" 'the function opens with a loop'
	assert_lacks "$output" drain:0
	run -237 "$PROBE" -n -x ./app -a drain --latency
	assert_contains "$output" 'no instruction marks the start of a call'
	run -237 "$PROBE" -x ./app -D forever
	assert_contains "$output" 'no instruction runs once a call'
}

@test 'a line counts each round of an unrolled loop, and a macro that repeats itself once' {
	local compiler
	for compiler in 'clang -O2' 'clang -O3 -gdwarf-4'; do
		$compiler -g "$ROOT/tests/programs/once/unrolled.c" -o app
		assert_equal "$compiler $(hits ./app stores:3 calls:3 some:3 blind:4 sums:4 two:3 two:4 copies:2 copies:3 copies:4)" \
			"$compiler stores:3=3 calls:3=3 some:3=19 blind:4=19 sums:4=3 two:3=3 two:4=3 copies:2=1 copies:3=1 copies:4=1"
	done
	assert_equal "$(hits ./app poke:2 packs:3 ends:3)" 'poke:2=3 packs:3=1 ends:3=4'
	gcc -O3 -g "$ROOT/tests/programs/once/unrolled.c" -o app
	assert_equal "$(hits ./app poke:2 unrolled.c:64)" 'poke:2=3 unrolled.c:64=3'
}

@test "a call that a split cuts through counts once, also by the line of the function's name" {
	gcc -O2 -g "$ROOT/tests/programs/once/split.c" -o app
	assert_equal "$(hits ./app flush split.c:4 split.c:11)" 'flush=4 split.c:4=4 split.c:11=2'
}

@test 'an "} else if" line counts its test, and not the jump that ends the branch before' {
	cat >app.c <<-'EOF'
		int main(int count, char **words) {
			for (int i = 0; i < 5; i++)
				if (i == 0) {
					count++;
				} else if (i == 1) {
					count--;
				}
		}
	EOF
	clang -g app.c -o app
	assert_equal "$(hits ./app app.c:5)" app.c:5=4
}
