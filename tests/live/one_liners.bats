#!/usr/bin/env bats
# The manual's one-liners as the page has them, with BTF alone, on workloads whose answers are known.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016 # the backquotes are Markdown's

load ../lib/common
load ../lib/live

JOBS=$FIXTURES/jobs
POSTGRES=/usr/lib/postgresql/15/bin

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin
	ln -s "$PROBE" bin/probe
	export PATH=$PWD/bin:$PATH
}

teardown() {
	end_live_test
}

command_for() {
	sed -nE "s/^\| $1 \| \`(probe .*)\` \|\$/\1/; T; s/ -p 1234//; p" "$ROOT/Documentation/one-liners.md" | grep .
}

# ask TOOL WORKLOAD...
ask() {
	without /usr/lib/debug sh -c "exec $(command_for "$1") --json ${MORE-} -- $JOBS ${*:2}" >"$OUT" 2>"$ERR" ||
		fail "$(<"$ERR")"
}

# answer_is FILTER EXPECTED: the filter has total(TEST; VALUE), which adds up the rows of all intervals.
answer_is() {
	assert_equal "$(jq -crs "def total(test; value): map(select(test) | value) | add; $1" "$OUT")" "$2" ||
		fail "$(<"$OUT")"
}

# bats test_tags=slow
@test "one-liners: opensnoop, execsnoop and killsnoop" {
	ask opensnoop open
	answer_is '.[-1].args' '{"filename":"/no/such/file","retval":-2}'
	ask execsnoop exec
	answer_is 'map(.args)' '[{"filename":"/bin/true","argv":["true","two words",""]}]'
	ask killsnoop kill
	answer_is 'map(.args)' '[{"pid":4000000,"sig":10,"ret":-3}]'
}

# bats test_tags=slow
@test "one-liners: syscount, funccount and vfsstat" {
	local tool before

	ask syscount getppid
	answer_is '.[0] | [.event, .count]' '["probe:__x64_sys_getppid",5000]'
	for tool in funccount vfsstat; do
		ask "$tool" read /dev/zero 0
		before=$(jq -s 'map(select(.event == "probe:vfs_read").count) | add' "$OUT")
		ask "$tool" read /dev/zero 70
		answer_is 'total(.event == "probe:vfs_read"; .count)' $((before + 70))
	done
}

# bats test_tags=slow
@test "one-liners: filetop and the sizes of reads" {
	ask filetop read /dev/zero 70
	answer_is 'total(.by == {comm: "jobs", name: "zero"}; .sum)' $((70 * 4096))
	ask 'read sizes' read /dev/zero 70
	answer_is '.[0].buckets[-1] | [.from, .count]' '[4096,70]'
}

# bats test_tags=slow
@test "one-liners: cachestat, ext4slower and biolatency" {
	"$ROOT/tests/lib/slow-disk"
	ask cachestat read /mnt/data 20
	answer_is 'total(.event == "probe:filemap_add_folio"; .count) | 20 <= . and . < 40' true
	ask cachestat read /mnt/data 20
	answer_is '[total(.event == "probe:filemap_add_folio"; .count), total(.event == "probe:folio_mark_accessed"; .count) >= 20]' '[0,true]'
	ask ext4slower direct /mnt/data 3
	answer_is 'map([.args.name, .args.retval, .duration_ns > 2e7]) | [length, unique]' '[3,[["data",4096,true]]]'
	sync
	ask biolatency direct /dev/nullb0 10
	answer_is 'map([.count, .min_ns > 1.9e7, .p50_ns < 4e7])' '[[10,true,true]]'
	umount /mnt
	rmmod null_blk
}

# bats test_tags=slow
@test "one-liners: runqlat and offcputime" {
	MORE=--all ask runqlat nap
	answer_is 'total(.by.comm == "jobs"; .count) >= 5' true
	ask offcputime nap
	answer_is 'map(select(any(.by.stack[]?; .function == "do_nanosleep")) | [.count, .sum > 4.9e8, any(.by.stack[]; .function == "nap")])' '[[5,true,true]]'
}

# bats test_tags=slow
@test "one-liners: tcpconnect, tcplife, tcpretrans and dropwatch" {
	ask tcpconnect converse
	answer_is 'map(.args)' '[{"to":"127.0.0.1","port":4711}]'
	ask tcplife converse
	# The FIN counts as a byte received.
	answer_is 'map(select(.args.dport == 4711) | [.args.bytes_sent, .args.bytes_received, .duration_ns > 3e8])' '[[300,5001,true]]'
	MORE=--all ask tcpretrans retransmit
	answer_is 'map([.args.dport, .args.state]) | unique' '[[4712,2]]'
	ask dropwatch drop
	answer_is 'map([.by.reason, (.by.location | startswith("__udp4_lib_rcv")), .count])' '[["NO_SOCKET",true,3]]'
}

@test "one-liners: argdist and memleak" {
	ask argdist malloc
	answer_is '.[0] | [.by[], .count]' '[777,10]'
	ask memleak malloc
	answer_is 'map([.count, .sum, .by.stack[1].function])' '[[10,10055,"leak"]]'
}

# bats test_tags=slow
@test "one-liners: retsnoop's hunt for an error, and the calls of one system call" {
	ask retsnoop setsockopt
	answer_is 'map(select(.type == "call") | [(.depth == 0), .args.retval]) | unique' '[[false,-22],[true,-22]]'
	answer_is 'map(select(.fails_here).function | test("tcp_setsockopt$"))' '[true]'
	answer_is 'map(select(.depth == 0).function)' '["__sys_setsockopt"]'
	ask function_graph setsockopt
	answer_is 'map(select(.function | IN("__sys_socket", "__sock_create", "inet_create", "sk_alloc")) | [.function, .depth])' \
		'[["__sys_socket",0],["__sock_create",1],["inet_create",2]]'
	answer_is 'map(select(.depth == 0)) | length' 1
}

start_one_liner() {
	: >"$ERR"
	sh -c "exec $(command_for "$1") --json" >"$OUT" 2>"$ERR" 3>&- &
	# shellcheck disable=SC2034 # stop_probe reads it
	probe_pid=$!
	wait_for_line "$ERR" '^Attached'
}

# bats test_tags=slow
@test "one-liners: PostgreSQL's slowest statements" {
	local home
	home=$(mktemp -d /tmp/postgres.XXXXXX)
	cp -r "$FIXTURES/cluster" "$home/data"
	chown -R postgres "$home"
	chmod 700 "$home/data"
	setpriv --reuid postgres --regid postgres --clear-groups "$POSTGRES/postgres" -D "$home/data" -k "$home" \
		-c listen_addresses= -c autovacuum=off -c shared_buffers=4MB &>log 3>&- &
	server_pid=$!
	wait_for_line log 'ready to accept connections'
	start_one_liner "PostgreSQL's slowest statements"
	"$POSTGRES/psql" -Xq -h "$home" -U postgres -o /dev/null -c 'select 1' -c 'select pg_sleep(1)' -c 'select 1'
	stop_probe
	kill -QUIT "$server_pid"
	answer_is 'map([.by.sql, .count]) + [.[0].min_ns > 1e9]' '[["select pg_sleep(1)",1],["select 1",2],true]'
}

# bats test_tags=slow
@test "one-liners: Redis's bytes by command" {
	"$(fetch redis)/redis-server" --port 6390 --bind 127.0.0.1 --save '' >log 3>&- &
	server_pid=$!
	wait_for_line log 'Ready to accept'
	start_one_liner "Redis's bytes by command"
	printf '%s\r\n' 'set key 0123456789' 'set key 01234' 'get key' quit | busybox nc 127.0.0.1 6390 >/dev/null
	stop_probe
	answer_is 'map([.by[], .count, .sum])' '[["set",2,27],["get",1,6],["quit",1,4]]'
}
