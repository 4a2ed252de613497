# hold_against_gdb SCRIPT FILE: runs one of tests/gdb on a file, and fails unless all agrees or is explained.
hold_against_gdb() {
	local report
	report=$(PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/tests/gdb gdb -nx -q -batch \
		-iex 'set debuginfod enabled off' -iex 'set auto-load off' -x "$ROOT/tests/gdb/$1.py" "$2" 2>&1)
	assert_matches "$report" '[0-9]{2,} agree' || return
	[[ ! $report =~ UNEXPLAINED|DIFFERENT|MISSING ]] || fail "$report"
}
