#!/usr/bin/env bats
# One program gives the same hits under every compiler and optimisation; see programs/matrix.mk.

load ../lib/common

# Prints what differs. A value may be unavailable, though not at -O0 and not often.
compare() {
	awk -v build="$1" -v allowed="$([[ $1 == *-O0* ]] && echo 0 || echo 4)" '
	NR == FNR { expected[$1, ++expected_count[$1]] = $0; next }
	{
		count = split(expected[$1, ++seen[$1]], words)
		if (NF == 1 && count > 1) missing[$1]
		else for (i = 1; i <= NF; i++)
			if ($i ~ /=unavailable$/) missing[$1]
			else if ($i != words[i] || NF != count) { print build ": wrong hit: " $0; break }
	}
	END {
		for (event in expected_count)
			if (seen[event] != expected_count[event]) print build ": " event " has " seen[event] + 0 " hits"
		for (event in missing) if (--allowed < 0) print build ": too much is unavailable, as in " event
	}' "$ROOT/tests/programs/matrix/kinds.expected" -
}

# A definition whose variable the compiler lost is refused, and is then run without arguments.
trace() {
	local definitions=$BATS_TEST_TMPDIR/definitions log
	cp "$FIXTURES/matrix/definitions" "$definitions"
	until log=$("$PROBE" -x "$1" --from "$definitions" --trace --json -o "$BATS_TEST_TMPDIR/hits" -- "$1" 2>&1); do
		assert_matches "$log" ':([0-9]+): Failed to find the location' || return
		sed -i "${BASH_REMATCH[1]}s/ .*//" "$definitions"
	done
}

# bats test_tags=slow
@test 'each call and line counts once, and each value is right, in every build' {
	local app
	for app in "$FIXTURES"/matrix/*/app; do
		trace "$app"
		jq -r '[(.event | sub(".*:"; "")),
			(.args | to_entries[] | "\(.key)=\(if .value == null then "unavailable" else .value end)")] |
			join(" ")' "$BATS_TEST_TMPDIR/hits" | compare "$(basename "${app%/app}")"
	done >"$BATS_TEST_TMPDIR/problems"
	assert_equal "$(<"$BATS_TEST_TMPDIR/problems")" ''
}
