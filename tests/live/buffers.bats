# Buffers, long strings, memory that is read at a return, and formats.
# shellcheck disable=SC2016 # $retval is probe's
load ../lib/common
load ../lib/live

PROGRAM=$FIXTURES/buffers-gcc

# shown MODE OPTION...: the events and values of the program's hits, with long runs of x counted.
shown() {
	"$PROBE" -x "$PROGRAM" "${@:2}" --trace -o "$OUT" -- "$PROGRAM" "$1" 2>"$ERR" || cat "$ERR"
	sed -E 's/^[^:]*://' "$OUT" | awk '{
		while (match($0, /xxxxxxxx+/))
			$0 = substr($0, 1, RSTART - 1) "<" RLENGTH ">" substr($0, RSTART + RLENGTH)
	} 1'
}

# rows MODE OPTION...: each count, and the end of its key.
rows() {
	"$PROBE" -x "$PROGRAM" "${@:2}" --count --json -- "$PROGRAM" "$1" |
		jq -c 'select(.by) | [.count, .by[][-8:]]' | sort
}

@test "buffers: a const char * is text, up to 4 KB and from pages that were never touched" {
	local way
	for way in $(user_ways); do
		assert_equal "$(shown strings -a 'query sql scratch' --attach "$way")" \
		'query sql="cold,pages" scratch=0x0
query sql="<3999>a" scratch=0x0
query sql="<3999>b" scratch=0x0
query sql="<3999>b" scratch=0x0
query sql="<4095>c" scratch=0x0
query sql="<4096>"... scratch=0x0'
	done
	assert_matches "$(shown strings -a 'query sql:x64')" '^query sql=0x[0-9a-f]+ffc'
}

@test "buffers: --by tells long strings apart by their ends" {
	assert_equal "$(rows strings -a 'query sql' --by sql)" \
		'[1,"ld,pages"]
[1,"xxxxxxxa"]
[1,"xxxxxxxc"]
[1,"xxxxxxxx"]
[2,"xxxxxxxb"]'
}

@test "buffers: string[] reads up to the NULL, and string[N] so many" {
	assert_equal "$(shown lists -a 'run argv:string[]' | sed -E 's/("n", ){64}/<64 n>, /')" \
		'run argv=["ls", "", "cold", (fault)]
run argv=[]
run argv=(fault)
run argv=["sh", "<4096>"..., ...]
run argv=[<64 n>, ...]'
	assert_equal "$(shown lists -a 'run argv:string[2]' | head -1)" 'run argv=["ls", ""]'
}

@test "buffers: a system call's strings are behind its registers" {
	"$PROBE" -a '__x64_sys_execve path=regs->di:ustring argv=regs->si:ustring[]' -t --json -o "$OUT" -- \
		sh -c '/bin/true one "t w o"'
	assert_contains "$(<"$OUT")" '"args":{"path":"/bin/true","argv":["/bin/true","one","t w o"]}'
}

@test "buffers: big-endian numbers are in host order, and :hex, :oct and :ip have their forms" {
	assert_equal "$(shown formats -a 'meet port peer->mark hex=port:hex raw=port:x16 peer->mode:oct peer->v4:ip peer->v6:ip bytes=peer->v4:hex' --if 'port == 80')" \
		'meet port=80 mark=70000 hex=0x50 raw=0x5000 mode=0644 v4=192.0.2.7 v6=2001:db8::1 bytes="c0000207"'
	assert_contains "$(shown formats -a 'meet *peer')" '{port=443, mark=70000, '
}
