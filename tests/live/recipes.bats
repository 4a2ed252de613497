#!/usr/bin/env bats
# The cookbook's recipes for services, as the page has them.
# shellcheck disable=SC2016,SC2034 # the backquotes are Markdown's, and end_live_test reads server_pid

load ../lib/common
load ../lib/live

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin
	ln -s "$PROBE" "$(fetch nginx)/nginx" bin
	export PATH=$PWD/bin:$PATH
	echo 'plain text' >page
}

teardown() {
	end_live_test
}

# start_recipe WORDS: runs the command beside the question that has them, as $probe_pid.
start_recipe() {
	local command
	command=$(sed -nE "/^\| [^|]*$1/"'s/.*`(probe .*)` \|$/\1/p' "$ROOT/Documentation/cookbook.md")
	: >"$ERR"
	bash -c "exec $command" >"$OUT" 2>"$ERR" 3>&- &
	probe_pid=$!
	wait_for_line "$ERR" '^Attached'
}

# get PORT PATH...
get() {
	local path
	for path in "${@:2}"; do
		exec 8<>"/dev/tcp/127.0.0.1/$1"
		printf 'GET %s HTTP/1.0\r\nHost: here\r\n\r\n' "$path" >&8
		cat <&8 >/dev/null || :
		exec 8>&-
	done
}

# The table's counts and keys.
rows() {
	sed -nE 's/^ *([0-9]+) +probe_[^ ]+ +/\1 /p' "$OUT" | tr -s ' ' | sort
}

@test "recipes: nginx's URIs by status are those of its log" {
	cat >nginx.conf <<-'EOF'
		daemon off;
		master_process off;
		pid pid;
		error_log stderr notice;
		events {}
		http {
			log_format keys '$status "$uri"';
			access_log access keys;
			server { listen 127.0.0.1:8080; root .; }
		}
	EOF
	nginx -e stderr -p "$PWD" -c nginx.conf 2>log 3>&- &
	server_pid=$!
	wait_for_line log RLIMIT_NOFILE
	start_recipe nginx
	get 8080 /page '/page?query' /missing /bin /p%61ge /bin/
	stop_probe
	assert_equal "$(wc -l <access)" 6
	assert_equal "$(rows)" "$(sort access | uniq -c | sed 's/^ *//' | sort)"
}

# bats test_tags=slow
@test "recipes: a TLS client's plain text" {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out cert 2>log
	openssl s_server -accept 127.0.0.1:8443 -key key -cert cert -WWW >log 3>&- &
	server_pid=$!
	wait_for_line log ACCEPT
	URL=https://localhost:8443/page CURL_CA_BUNDLE=cert no_proxy=localhost start_recipe TLS
	wait "$probe_pid"
	assert_matches "$(<"$OUT")" 'SSL_write data="GET /page HTTP/1.1\\r\\n[^"]*\\r\\n\\r\\n"'
	assert_matches "$(<"$OUT")" 'SSL_read__return data="HTTP/1.0 200 ok[^"]*\\r\\n\\r\\nplain text\\n"'
}

# ask_web WORDS
ask_web() {
	ln -sf "$FIXTURES/web" web
	start_recipe "$1"
	wait_for_line "$OUT" ready
	get 8081 /page /missing /page /wrapped /missing /quit
	wait "$probe_pid"
}

# bats test_tags=slow
@test "recipes: a Go service's paths and errors" {
	ask_web 'Which paths'
	assert_equal "$(rows)" '1 "/quit"
1 "/wrapped"
2 "/missing"
2 "/page"'
	ask_web 'Which errors'
	assert_equal "$(rows)" '1 "/wrapped" "*fmt.wrapError: load: open ./wrapped: no such file or directory"
2 "/missing" "*fs.PathError: open ./missing: no such file or directory"'
}
