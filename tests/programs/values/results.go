package main

type span struct {
	low  int8
	high int32
}

var sink int

//go:noinline
func r_pair(n int) (int, bool) { return n + 1, true }

//go:noinline
func r_struct(n int) (s span, last uint16) { return span{int8(-n), int32(n)}, 9 }

//go:noinline
func r_float(n int) (float64, int) { return 0.5, n + 2 }

//go:noinline
func r_array(n int) ([2]int, int) { return [2]int{n, n}, n + 3 }

//go:noinline
func r_defers(n int) (_ int, b int, _ int) {
	defer func() { sink++ }()
	return n, n + 1, n + 2
}

//go:noinline
func r_void(n int) { sink = n }

// It is inlined too, so its copy takes some of its parameters from an abstract entry.
func r_inlined(n int) (_ int8, b int, _ bool) { return -1, n, true }

var indirect = r_inlined

func main() {
	r_pair(3)
	r_struct(3)
	r_float(3)
	r_array(3)
	r_defers(3)
	r_void(3)
	_, sink, _ = r_inlined(sink)
	indirect(3)
}
