#!/usr/bin/env bats
# Debian's nginx and PostgreSQL, followed as a user would, with the counts held against their own logs.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

CGROUPS=/sys/fs/cgroup
POSTGRES=/usr/lib/postgresql/15/bin

setup() {
	mountpoint -q "$CGROUPS" || mount -t cgroup2 none "$CGROUPS"
	mkdir -p "$CGROUPS/service/main"
	home=$(mktemp -d /tmp/service.XXXXXX)
	chmod 755 "$home"
}

teardown() {
	echo 1 >"$CGROUPS/service/cgroup.kill"
	end_live_test
}

# start_service COMMAND...: runs it in a cgroup, as $server_pid.
start_service() {
	(echo 0 >"$CGROUPS/service/main/cgroup.procs" && exec "$@") >>"$home/log" 2>&1 3>&- &
	server_pid=$!
}

# Each row of the JSON table as COUNT and the values of its keys.
rows() {
	jq -r 'select(.type == "count" and .count > 0) | "\(.count) \(.by | join(" "))"' "$OUT" | sort
}

# Lines as rows.
tally() {
	sort | uniq -c | sed 's/^ *//' | sort
}

start_nginx() {
	cat >"$home/nginx.conf" <<-EOF
		daemon off;
		user www-data;
		worker_processes 2;
		pid $home/pid;
		error_log stderr notice;
		events {}
		http {
			log_format worker '\$pid';
			access_log $home/access worker;
			server { listen 127.0.0.1:8080 reuseport; return 200; }
		}
	EOF
	start_service /usr/sbin/nginx -e stderr -c "$home/nginx.conf"
	wait_until has_lines 2 'start worker process [0-9]' "$home/log"
}

has_lines() {
	(($(grep -c "$2" "$3") == $1))
}

request() {
	local i
	for ((i = 0; i < $1; i++)); do
		exec 8<>/dev/tcp/127.0.0.1/8080
		printf 'GET / HTTP/1.0\r\n\r\n' >&8
		while read -ru 8; do :; done
		exec 8>&-
	done
}

# bats test_tags=slow
@test "services: nginx's requests by worker, across a reload, from its master's ID" {
	start_nginx
	start_probe -a ngx_http_process_request --count --by pid,ppid,uid,cgroup --json -p "$server_pid"
	request 12
	kill -HUP "$server_pid"
	wait_until has_lines 2 'exited with code 0' "$home/log"
	request 12
	wait_until has_lines 24 . "$home/access"
	stop_probe
	assert_equal "$(rows)" "$(sed "s|\$| $server_pid $(id -u www-data) /service/main|" "$home/access" | tally)"
	assert_equal "$(sum_of lost)" 0
}

# bats test_tags=slow
@test "services: nginx by its name and by its cgroup, in the kernel" {
	local who
	start_nginx
	for who in '--comm nginx' '--cgroup /service'; do
		: >"$home/access"
		# shellcheck disable=SC2086
		start_probe -a __x64_sys_writev --count --by pid --json $who
		request 10
		# The same call in another process, which must not count.
		"$FIXTURES/subject" writev
		wait_until has_lines 10 . "$home/access"
		stop_probe
		assert_equal "$who $(rows)" "$who $(tally <"$home/access")"
	done
}

# Runs each argument as a statement, in one new backend.
query() {
	"$POSTGRES/psql" -Xq -h "$home" -U postgres -o /dev/null "${@/#/--command=}"
}

# bats test_tags=slow
@test "services: PostgreSQL's statements by backend, from the postmaster's ID, name and cgroup" {
	local who before
	cp -r "$FIXTURES/cluster" "$home/data"
	chown -R postgres "$home"
	chmod 700 "$home/data"
	start_service setpriv --reuid postgres --regid postgres --clear-groups "$POSTGRES/postgres" \
		-D "$home/data" -k "$home" -c listen_addresses= -c autovacuum=off -c shared_buffers=4MB \
		-c log_statement=all -c log_line_prefix='%p '
	wait_for_line "$home/log" 'ready to accept connections'
	for who in "-p $server_pid" '--comm postgres' '--cgroup /service'; do
		before=$(wc -l <"$home/log")
		# shellcheck disable=SC2086
		start_probe -x "$POSTGRES/postgres" -a '%query__start sql=arg1:string' --count --by pid,sql --json $who
		query 'select 1' 'select 2' 'select 1'
		query 'select 1'
		stop_probe
		assert_equal "$(sum_of count) $(sum_of lost)" '4 0'
		assert_equal "$who $(rows)" \
			"$who $(tail -n "+$((before + 1))" "$home/log" | sed -n 's/ LOG:  statement://p' | tally)"
	done
}
