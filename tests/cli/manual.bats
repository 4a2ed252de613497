# The manual, and what `make install` puts where.
load ../lib/common

@test "the manual and the option table have the same options" {
	local documented known
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	documented=$(sed -nE 's/^\| (`(-[a-zA-Z])`, )?`(--[a-z-]+)( [^`]*)?` \|.*/\2 \3\4/p' \
		"$ROOT/Documentation/options.md" | sort)
	known=$("$PROBE" --help |
		sed -nE 's/^  ((-[a-zA-Z]),|   ) (--[a-z-]+)( \[?[A-Z]+(,\.\.\.)?\]?)? .*/\2 \3\4/p' | sort)
	assert_equal "$documented" "$known"
	assert_equal "$(wc -l <<<"$known")" "$("$PROBE" --complete -- | grep -c '^--')"
}

@test "every long option that the manual or the README gives to probe exists" {
	local used
	used=$(cat "$ROOT"/*.md "$ROOT"/Documentation/*.md | grep -E '^([$#] )?(sudo )?probe ' |
		sed -E 's/ (--|\|) .*//; s/ --no-/ --/g' | grep -oE ' --[a-z-]+' | tr -d ' ' | sort -u)
	assert_contains "$used" --latency
	assert_equal "$(grep -vxFf <("$PROBE" --complete --) <<<"$used" | grep -vx -- --complete)" ''
}

@test "install honours DESTDIR and prefix, and uninstall takes it all away" {
	local stage="$BATS_TEST_TMPDIR/a stage"
	local make=(make -s -C "$ROOT" -o "$PROBE" "PROGRAM=$PROBE" "DESTDIR=$stage" prefix=/opt/x)
	MAKEFLAGS='' "${make[@]}" install
	assert_equal "$(cd "$stage" && find . -type f ! -path '*/examples/*' -printf '%m %P\n' | LC_ALL=C sort)" "\
644 opt/x/share/bash-completion/completions/probe
644 opt/x/share/doc/probe/CHANGELOG.md
644 opt/x/share/man/man1/probe.1
644 opt/x/share/zsh/site-functions/_probe
755 opt/x/bin/probe"
	MAKEFLAGS='' "${make[@]}" uninstall
	assert_equal "$(find "$stage" -type f)" ''
}

@test "the changelog starts with this version" {
	assert_equal "$(grep -m1 '^## ' "$ROOT/CHANGELOG.md")" "## $("$PROBE" --version | cut -d' ' -f2)"
}
