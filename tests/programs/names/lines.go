package main

import "os"

//go:noinline
func handle(n int) int {
	tripled := n * 3
	scaled := scale(tripled)
	if scaled > 100 {
		scaled = os.Getpid()
	}
	return tripled + scaled
}

func scale(n int) int {
	n += len(os.Args)
	return n * 7
}

var total int

//go:noinline
func leaf(
	n int,
) {
	total += n
}

func main() { leaf(handle(len(os.Args))) }
