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

@test "completion offers each option of --help, and the manual page has each" {
	local option offered count=0
	offered=$("$PROBE" --complete --)
	for option in $("$PROBE" --help | sed -nE 's/^  (-[a-zA-Z],|   ) (--[a-z-]+).*/\2/p'); do
		grep -qx -- "$option" <<<"$offered" || fail "completion lacks $option"
		grep -A1 '^\.[LT]P' "$ROOT/perf-probe.1" | sed 's/\\-/-/g' | grep -qE -- "fB${option}[ \\]" ||
			fail "the manual page lacks $option"
		((++count))
	done
	((count > 50))
}

@test "each link of the manual leads to a file, and to a heading in it" {
	local page link file count=0
	for page in "$ROOT"/README.md "$ROOT"/Documentation/*.md; do
		while read -r link; do
			file=${link%#*}
			file=${page%/*}/${file:-${page##*/}}
			[[ -e $file ]] || fail "$page: there is no $link"
			[[ $link != *'#'* ]] ||
				sed -nE 's/^#+ //; T; s/[^[:alnum:] -]//g; s/ /-/g; s/.*/\L&/p' "$file" |
				grep -qx -- "${link#*#}" || fail "$page: there is no heading $link"
			((++count))
		done < <(grep -oP '\]\(\K[\w./#-]+(?=\))' "$page")
	done
	((count))
}

@test "each example of the manual is a line of a session, and so is run" {
	assert_equal "$(sed -nE '/^```(sh|console)$/,/^```$/ { /^ *(# |sudo )?probe /p }' "$ROOT"/Documentation/*.md)" ''
}

@test "the lookups that the manual lists find something" {
	local kernel source words count=0
	kernel=$(fetch 6.12) source=$(fetch linux-source)
	while read -r words; do
		run -0 xargs "$PROBE" -k "$kernel/vmlinux" -s "$source" <<<"$words"
		assert_contains "$output" vfs_read
		((++count))
	done < <(sed -nE 's/^\| `probe (-[FLV] [^`]*)` .*/\1/p' "$ROOT/Documentation/source-level.md")
	((count))
}

@test "the examples of --help have valid options and definitions" {
	local words count=0
	# --help ends the run once the words before it are parsed.
	while read -r words; do
		run -0 xargs "$PROBE" <<<"$words --help"
		((++count))
	done < <("$PROBE" --help | sed -nE 's/^  probe //; T; s/( -- |  ).*//p')
	((count))
}

@test "install honours DESTDIR and prefix, and uninstall takes that away and no more" {
	local stage="$BATS_TEST_TMPDIR/a stage"
	local make=(make -s -C "$ROOT" -o "$PROBE" "PROGRAM=$PROBE" "DESTDIR=$stage" prefix=/opt/x)
	MAKEFLAGS='' "${make[@]}" install
	assert_equal "$(cd "$stage" && find . -type f ! -path '*/examples/*' -printf '%m %P\n' | LC_ALL=C sort)" "\
644 opt/x/share/bash-completion/completions/probe
644 opt/x/share/doc/probe/CHANGELOG.md
644 opt/x/share/man/man1/probe.1
644 opt/x/share/zsh/site-functions/_probe
755 opt/x/bin/probe"
	touch "$stage/opt/x/share/doc/probe/notes"
	MAKEFLAGS='' "${make[@]}" uninstall
	assert_equal "$(find "$stage" -type f -printf %f -o -name examples -print)" notes
}

@test "the changelog starts with this version" {
	assert_equal "$(grep -m1 '^## ' "$ROOT/CHANGELOG.md")" "## $("$PROBE" --version | cut -d' ' -f2)"
}
