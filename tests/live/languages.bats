# The values of Go, Rust and C++, against what the programs print themselves, and gdb's pretty printers.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016 # $retval is probe's
load ../lib/common
load ../lib/live

setup() {
	cd "$FIXTURES/languages" || return
	own=$BATS_TEST_TMPDIR/own
}

# Leaves an event and its values, without the name of a Go package or the time of a call.
strip_hits() {
	sed -E 's/^[^:]*:(main_)?//; s/ <[0-9.]+ .?s>$//' "$OUT"
}

# hits_of PROGRAM OPTION...: what --trace shows. The program's output goes to $own.
hits_of() {
	"$PROBE" -x "./$1" "${@:2}" --trace -o "$OUT" -- "./$1" >"$own" 2>"$ERR" || cat "$ERR"
	strip_hits
}

# assert_as_printed PROGRAM OPTION...: by the program and, for the functions that it has stopped in, by gdb.
assert_as_printed() {
	local hits
	hits=$(hits_of "$@")
	assert_equal "$1: $hits" "$1: $(grep -v ^pointers "$own")"
	[[ $1 != cxx-@(libcxx|new)-* ]] || return 0
	assert_equal "$1: $(awk 'NR == FNR { stops[$1]; next } $1 in stops' "gdb/$1" - <<<"$hits")" "$1: $(<"gdb/$1")"
}

go_probes=()
for name in text numbers words job standard other; do
	go_probes+=(-a "main.$name v")
done

@test "Go's strings, slices, interfaces and errors" {
	local program
	for program in go-*-O?; do
		assert_as_printed "$program" "${go_probes[@]}"
	done
}

@test "a recording has the values, and not their parts" {
	local data=$BATS_TEST_TMPDIR/data
	"$PROBE" -x ./go-new-O2 "${go_probes[@]}" --record "$data" -- ./go-new-O2 >"$own" 2>"$ERR"
	"$PROBE" --replay "$data" --trace -o "$OUT"
	assert_equal "$(strip_hits)" "$(<"$own")"
	"$PROBE" --replay "$data" --trace --json -o "$OUT"
	assert_contains "$(hit_values)" 'main_standard {"v":null}'
	assert_contains "$(hit_values)" \
		'main_job {"v":{"id":7,"name":"north","tags":["up"],"err":"*errors.errorString: EOF"}}'
}

@test "a huge or negative length, or a wild pointer, gives a cut or a fault" {
	assert_matches "$(hits_of go-new-O2 -a 'main.odd s many')" '^odd s="a{1000}a*"\.\.\. many=\[("", ){16}\.\.\.]
odd s="" many=\[]
odd s=\(fault\) many=\[]$'
}

# bats test_tags=slow
@test "Rust's strings, slices, vectors and enums that hold them" {
	local name probes=()
	for name in text string string_ref slice vector strings boxed shared shared_slice \
		shared_string maybe maybe_string result path; do
		probes+=(-a "values::$name v")
	done
	for name in rust-*; do
		assert_as_printed "$name" "${probes[@]}"
	done
}

# bats test_tags=slow
@test "C++'s strings, vectors, spans and optionals, from each compiler and library" {
	local program
	for program in cxx-*; do
		assert_as_printed "$program" -a 'v_* v'
	done
}

@test "a type that only looks like a known one is a plain struct" {
	assert_matches "$(hits_of cxx-gcc-O2 -a 'plain mine bits')" \
		'^plain mine=\{_M_start=0x0, _M_finish=0x0} bits=\{_M_impl='
}

# bats test_tags=slow
@test "an expression follows smart pointers, and indexes within bounds" {
	local program
	for program in cxx-gcc-O0 cxx-clang-O2 cxx-libcxx-O2 cxx-new-O2; do
		assert_equal "$(hits_of "$program" -a 'pointers u=u->id s=s->name n=v.len at=v[1] past=v[3] o=o->id')" \
			"$(grep ^pointers "$own")"
	done
	for program in rust-*-O0; do
		assert_equal "$(hits_of "$program" -a 'pointers=values::pointers:1 b=b.id r=r->name a=a.id n=v.len last=v[v.len-1].name')" \
			"$(grep ^pointers "$own")"
	done
}

# bats test_tags=slow
@test "Go's named results, nil, generics and goroutines" {
	local program
	for program in go-*-O2; do
		assert_equal "$(hits_of "$program" -a 'main.parse%return s n err' --if 'err == nil')" \
			'parse__return s="12" n=12 err=nil'
		assert_equal "$(hits_of "$program" -a 'main.parse%return s err' --if 'err != nil' | cut -d' ' -f2)" 's="zz"'
		assert_equal "$(hits_of "$program" -a 'main.First list' -a 'main.(*Stack).Push item' | grep -oE '(list|item)=.*')" \
			$'list=[8, 9]\nlist=["a"]\nitem=3'
		assert_matches "$(hits_of "$program" -a 'main.worker id goroutine' | awk -F'[ =]' '{ print ($3 == $5 && $3 > 1) }')" $'^1\n1$'
	done
}

@test "a type assertion reads a program's own error, and a nil pointer is nil" {
	local program
	for program in go-*-O2; do
		assert_equal "$(hits_of "$program" -a 'main.own err.(main.failure).code err.(*main.missingKey).key next')" \
			$'own code=3 key=(fault) next=nil\nown code=(fault) key="alice" next=nil'
	done
	assert_equal "$(hits_of go-new-O2 -a 'main.standard v.(*fs.PathError).Path' --if 'v.(*fs.PathError).Op == "open"')" \
		'standard Path="/no/such"'
}

@test "an enum is tested by its variant, whose fields are a fault in another" {
	local program
	for program in rust-*-O2; do
		assert_equal "$(hits_of "$program" -a 'values::result which=v:string ok=v.Ok.0 text=v.Err.0')" \
			$'result which=Ok ok=[1, 2] text=(fault)\nresult which=Err ok=(fault) text="north,up"'
	done
	run ! "$PROBE" -x ./cxx-gcc-O2 -a 'v_maybe v' --if 'v == 1' -t -- ./cxx-gcc-O2
	assert_equal "$(hits_of cxx-gcc-O2 -a 'v_maybe v' --if "$(sed 's/.*as in //; s/\.$//' <<<"$output")")" 'v_maybe v=Some(1)'
}

@test "a Rust result that is returned in memory is right or refused" {
	local program
	for program in rust-*; do
		run hits_of "$program" -a 'values::load%return $retval'
		[[ $program == *O2 && $output == *'is unavailable because'* ]] ||
			assert_equal "$output" $'load__return retval=Err("north,up")\nload__return retval=Ok([7])'
	done
}

@test "stripped Go has its goroutines" {
	local program
	for program in go-*-stripped; do
		assert_matches "$(hits_of "$program" -a 'main.worker id=$arg1:u64 goroutine' | awk -F'[ =]' '{ print ($3 == $5 && $3 > 1) }')" $'^1\n1$'
	done
}

@test "a message advises :string only where that works" {
	run ! "$PROBE" -x ./go-new-O2 -a 'main.put raw' --if 'raw == "hi"' -t -- ./go-new-O2
	assert_contains "$output" ':string'
	assert_equal "$(hits_of go-new-O2 -a 'main.put p:string raw:string' --if 'raw == "hi"')" \
		'put p="alice,bob" raw="hi"'
	run ! "$PROBE" -x ./go-new-O2 -a 'main.numbers v' --if 'v == 1' -t -- ./go-new-O2
	assert_contains "$output" 'Fetch an element of it.'
	run ! "$PROBE" -x ./go-new-O2 -D 'main.text v:string'
	assert_contains "$output" '--trace can'
}

@test "--if and --by fetch such values unasked" {
	assert_equal "$(hits_of go-new-O2 -a 'main.parse%return s' --if 'err ~ "*invalid syntax"')" \
		'parse__return s="zz"'
	assert_equal "$(hits_of go-new-O2 -a 'main.words v' --if 'v.len == 2 && v[1] == "bob"')" \
		'words v=["alice", "bob"]'
	"$PROBE" -x ./go-new-O2 -a main.parse%return --if 'err != nil' --by err --count -o "$OUT" -- ./go-new-O2 >"$own" 2>"$ERR"
	assert_matches "$(tail -n +2 "$OUT")" '^ +1 .*"\*strconv.NumError: .* invalid syntax"$'
	"$PROBE" -x ./go-new-O2 -a main.worker --by '$goroutine' --count -o "$OUT" -- ./go-new-O2 >"$own" 2>"$ERR"
	assert_equal "$(grep -cE '^ +1 .*main_worker +[0-9]+$' "$OUT")" 2
}
