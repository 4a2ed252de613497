# Buffers, long strings, memory that is read at a return, and formats.
# guests: 6.12 (6.1)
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

# bats test_tags=slow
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

BUFFERS='put buf="north"
put buf="north\x00up"
put buf="north"
put buf="cold,pages"
put buf="edge"
put buf=""
put buf=""
put buf=(fault)
put buf=(fault)
put buf="<4095>y"
put buf="<4096>"...'

@test "buffers: buf[:len] is that many bytes, and a bad length or pointer gives a cut or a fault" {
	local way
	for way in $(user_ways); do
		assert_equal "$(shown buffers -a 'put buf[:len]' --attach "$way")" "$BUFFERS"
	done
	assert_equal "$(shown buffers -a 'put a=$arg1[:$arg2] b=buf[:2] c=buf[:len]:hex' | head -1)" 'put a="north" b="no" c="6e6f727468"'
}

@test "buffers: other elements make an array" {
	assert_equal "$(shown arrays -a 'sum numbers[:count] points[:count]' | sed -E 's/(0, ){1024}/<1024>, /; s/(\{x=0, y=0\}, ){512}/<512>, /')" \
		'sum numbers=[4, -5] points=[{x=1, y=2}, {x=3, y=4}]
sum numbers=[] points=[]
sum numbers=[<1024>, ...] points=[<512>, ...]'
}

@test "buffers: --if and --by see a buffer's whole text, NULs included" {
	assert_equal "$(rows buffers -a 'put buf[:len] len' --by buf --if 'len > 4 && len < 11 && buf != "cold,pages"')" \
		$'[1,"north\\u0000up"]\n[2,"north"]'
	"$PROBE" -x "$PROGRAM" -a 'put buf[:len]' --if 'buf == "north"' --count --json -o "$OUT" -- "$PROGRAM" buffers
	assert_equal "$(sum_of count)" 2
	assert_equal "$(shown buffers -a 'put buf[:len]' --if 'buf ~ "*up"')" 'put buf="north\x00up"'
}

# bats test_tags=slow
@test "buffers: a recording keeps them, and perf reads it" {
	local data=$BATS_TEST_TMPDIR/data
	"$PROBE" -x "$PROGRAM" -a 'put buf[:len] hex=buf[:2]:hex' -a 'sum numbers[:count]' -a 'run argv:string[]' \
		-a 'meet *peer peer->mode:oct peer->v4:ip' --trace --record "$data" -o "$OUT" -- \
		sh -c "for mode in buffers arrays lists formats; do $PROGRAM \$mode; done"
	assert_equal "$("$PROBE" --replay "$data" --trace)" "$(<"$OUT")"
	"$(fetch perf)" script -i "$data" >"$OUT"
	assert_equal "$(wc -l <"$OUT")" 20
	assert_matches "$(<"$OUT")" 'buf="cold,pages" hex=\{63 6f\}.*mode=0644'
}

# bats test_tags=slow
@test "buffers: a return reads through the pointers that its call had" {
	local compiler expected='get__return buf="filled"
get__return buf=""
get_by_jump__return into="olfill"
get_by_library__return into="pipe"
advance__return next="ab" after="cdef"
measure__return before=1 x=7 name="seven"
nest__return buf="0"
nest__return buf="11"
nest__return buf="222"'
	for compiler in gcc clang unoptimised; do
		assert_equal "$(PROGRAM=$FIXTURES/buffers-$compiler shown returns -a 'get%return buf[:$retval]' \
			-a 'get_by_jump%return into[:$retval]' -a 'get_by_library%return into[:$retval]' \
			-a 'advance%return cursor->next[:$retval] after=cursor->next:string@return' \
			-a 'measure%return before=out->x out->x@return *name:string@return' -a 'nest%return buf[:$retval]' |
			sed -E 's/ <[^>]*>$//' | awk '!/^get__return/ || ++seen < 3')" "$expected"
	done
}

# bats test_tags=slow
@test "buffers: so does a return probe, and one in the kernel" {
	local way
	for way in $(user_ways); do
		assert_contains "$(shown returns -a 'get%return data=$arg1[:$retval]' --return-probes --attach "$way")" 'data="filled"'
	done
	echo 'eleven long' >"$BATS_TEST_TMPDIR/file"
	for way in $(kernel_ways); do
		"$PROBE" -a 'vfs_read%return buf[:$retval]' -a 'vfs_statx%return stat->size@return' --attach "$way" -t -o "$OUT" -- \
			sh -c "read -r line <$BATS_TEST_TMPDIR/file; test -s $BATS_TEST_TMPDIR/file; head -1 $BATS_TEST_TMPDIR/file"
		assert_matches "$(<"$OUT")" 'size=12.*buf="eleven long\\n"'
	done
}

@test "buffers: without BPF, on an idle module, a buffer has its start" {
	modprobe dummy numdummies=0
	"$PROBE" -m dummy -a 'dummy_setup size=((char *)&dev->gso_max_size)[:dev->mem_start+4] none=dev->name[:dev->mem_start] bad=((char *)dev->mem_start)[:4]' \
		-t -o "$OUT" -- busybox ip link add type dummy
	rmmod dummy
	assert_matches "$(<"$OUT")" 'size="\\x00\\x00\\x01\\x00" none="" bad=\(fault\)'
}

teardown() {
	end_live_test
}
