package main

import "os"

//go:noinline
func work(n int) int { return n * 3 }

func main() { os.Exit(work(len(os.Args)) - 3) }
