# For the tests of tests/programs/portable on each CPU.
# shellcheck disable=SC2016,SC2154 # $retval is probe's, and run sets $output

# The name and the arguments of each hit.
values() {
	jq -r 'select(.type == "hit") | "\(.event) \(.args)"' "$OUT" | sed -E 's/^[a-z0-9_]*://; s/[{}"]//g'
}

# traces_values PROGRAM [OPTION...]
traces_values() {
	run -0 "$PROBE" "${@:2}" -x "./$1" -a 'weigh item->id item->name:string item->size.right factor' \
		-a 'weigh:4 area' -a 'weigh%return $retval' -a 'ten a h i j' \
		-a 'by_value pair.right big.words[2] last' -a 'framed:5 kept[1] total' \
		-a %sdt_portable:marked -a 'chosen n' -a 'parse%return $retval' \
		--trace --json -o "$OUT" -- "./$1"
	assert_contains "$output" '42 1007 109'
	assert_equal "$(values)" "\
weigh id:-3,name:crate,right:7,factor:-2
weigh_L4 area:42
weigh__return retval:-84
ten a:1,h:8,i:-9,j:10
by_value right:12,words:3,last:13
weigh id:1,name:inner,right:1,factor:1
weigh_L4 area:1
weigh__return retval:1
framed_L5 kept:21,total:1000
marked arg1:-77,arg2:7,arg3:-5,arg4:-3
chosen n:21
parse__return retval:4
parse__return retval:5"
}
