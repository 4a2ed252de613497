// Goroutines whose stacks grow and move, and a panic that is recovered.
package main

import (
	"fmt"
	"os"
)

//go:noinline
func climb(n int) int {
	var room [256]int
	if n == 0 {
		panic("top")
	}
	room[n] = climb(n - 1)
	return room[n]
}

func main() {
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
	results := make(chan interface{})
	for i := 0; i < 2; i++ {
		go func() {
			defer func() { results <- recover() }()
			climb(20)
		}()
	}
	fmt.Println(<-results, <-results)
	os.Exit(3)
}
