#!/usr/bin/env bats
# One program gives the same hits under every compiler and optimisation; see programs/matrix.mk.
# guests: 6.12

load ../lib/common

# Prints what differs. A value may be unavailable, though not at -O0 and not often.
compare() {
	awk -v build="$1" -v allowed="$([[ $1 == *-O0* ]] && echo 0 || echo 3)" '
	NR == FNR { expected[$1, ++expected_count[$1]] = $0; next }
	{
		count = split(expected[$1, ++seen[$1]], words)
		for (i = 1; i <= NF; i++)
			if ($i ~ /=unavailable$/) missing = missing " " $1 ":" $i
			else if ($i != words[i] || NF != count) { print build ": wrong hit: " $0; break }
	}
	END {
		for (event in expected_count)
			if (seen[event] != expected_count[event]) print build ": " event " has " seen[event] + 0 " hits"
		if (split(missing, words) > allowed) print build ":" missing
	}' "$ROOT/tests/programs/matrix/kinds.expected" -
}

@test 'each call and line counts once, and each value is right, in every build' {
	local app problems=''
	for app in "$FIXTURES"/matrix/*/app; do
		"$PROBE" -x "$app" --from "$FIXTURES/matrix/definitions" --trace --json \
			-o "$BATS_TEST_TMPDIR/hits" -- "$app" 2>"$BATS_TEST_TMPDIR/log" ||
			problems+="$app: $(<"$BATS_TEST_TMPDIR/log")"$'\n'
		problems+=$(jq -r '[(.event | sub(".*:"; "")),
			(.args | to_entries[] | "\(.key)=\(.value | if . == null then "unavailable" else . end)")] |
			join(" ")' "$BATS_TEST_TMPDIR/hits" | compare "$(basename "${app%/app}")")
	done
	assert_equal "$problems" ''
}
