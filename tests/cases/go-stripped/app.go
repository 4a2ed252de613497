package main

import "strings"

var sink int

func add(n int) { sink += n }

//go:noinline
func work(n int, name string) {
	add(n)
	if strings.HasPrefix(name, "x") {
		sink++
	}
}

func middle(n int) { work(n, "xy") }

func main() {
	for i := 1; i <= 3; i++ {
		middle(i)
	}
}
