# The manual, and what `make install` puts where.
# shellcheck disable=SC2016 # the backquotes are Markdown's
load ../lib/common

@test "the manual and the option table have the same options" {
	local documented known
	documented=$(sed -nE 's/^\| (`(-[a-zA-Z])`, )?`(--[a-z-]+)( [^`]*)?` \|.*/\2 \3\4/p' \
		"$ROOT/Documentation/options.md" | sort)
	known=$("$PROBE" --help |
		sed -nE 's/^  ((-[a-zA-Z]),|   ) (--[a-z-]+)( \[?[A-Z]+(,\.\.\.)?\]?)? .*/\2 \3\4/p' | sort)
	assert_equal "$documented" "$known"
	assert_equal "$(wc -l <<<"$known")" "$("$PROBE" --complete -- | grep -c '^--')"
}

@test "every example in the README and the manual has valid options and definitions" {
	local words count=0
	# What follows probe's own words is cut off. --help ends the run once they are parsed.
	while read -r words; do
		run xargs "$PROBE" <<<"$words --help"
		((status == 0 && ++count)) || fail "probe $words" "$output"
	done < <(sed -nE '/^```(sh|console)$/,/^```$/ s/^([$#] )?(sudo )?probe //p' "$ROOT"/{.,Documentation}/*.md |
		sed -E 's/ +(--|\||#|>) ([^'\'']*('\''[^'\'']*'\'')?)*$//; s/"\$\([^)]*\)"|\$!/1/
			s/--(from|target-ns) [^ ]+//; s/\\$//')
	((count > 10))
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
