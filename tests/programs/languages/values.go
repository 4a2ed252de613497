// Each function prints what a probe on it must show.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

type Name string

type Job struct {
	id   int
	name Name
	tags []string
	err  error
}

type failure struct{ code int }

func (failure) Error() string { return "failure" }

//go:noinline
func text(v string) { fmt.Printf("text v=%q\n", v) }

//go:noinline
func numbers(v []int32) {
	fmt.Println("numbers v=" + strings.ReplaceAll(fmt.Sprint(v), " ", ", "))
}

//go:noinline
func words(v []string) {
	fmt.Println("words v=" + strings.ReplaceAll(fmt.Sprintf("%q", v), " ", ", "))
}

//go:noinline
func job(v Job) {
	fmt.Printf("job v={id=%d, name=%q, tags=%q, err=\"%T: %v\"}\n", v.id, v.name, v.tags, v.err, v.err)
}

//go:noinline
func standard(v error) {
	if v == nil {
		fmt.Println("standard v=nil")
	} else {
		fmt.Printf("standard v=%q\n", fmt.Sprintf("%T: %v", v, v))
	}
}

//go:noinline
func other(v interface{}) { fmt.Printf("other v=\"%T\"\n", v) }

var sink int

//go:noinline
func own(err error, next *Job) {
	if next == nil && err != nil {
		sink++
	}
}

type missingKey struct{ key string }

func (e *missingKey) Error() string { return e.key }

//go:noinline
func odd(s string, many []string) { sink += len(s) + len(many) }

//go:noinline
func put(p *string, raw []byte) { sink += len(*p) + len(raw) }

//go:noinline
func parse(s string) (n int, err error) { return strconv.Atoi(s) }

//go:noinline
func First[T any](list []T, place int) T { return list[place] }

type Stack[T any] struct{ items []T }

//go:noinline
func (s *Stack[T]) Push(item T) { s.items = append(s.items, item) }

//go:noinline
func worker(id int, done chan int) { done <- id }

func ownID() int {
	buffer := make([]byte, 64)
	id, _ := strconv.Atoi(strings.Fields(string(buffer[:runtime.Stack(buffer, false)]))[1])
	return id
}

func forged(data uintptr, length int) string {
	header := [2]uintptr{data, uintptr(length)}
	return *(*string)(unsafe.Pointer(&header))
}

func main() {
	line := strings.Repeat("alice,bob", len(os.Args))
	text(line[:5])
	text("")
	numbers([]int32{4, -5})
	numbers(nil)
	words(strings.Split(line, ","))
	job(Job{7, "north", []string{"up"}, io.EOF})

	_, missing := os.Open("/no/such")
	_, invalid := strconv.Atoi("x1")
	for _, err := range []error{nil, io.EOF, errors.New(line), fmt.Errorf("load: %w", missing),
		missing, invalid, syscall.EPIPE, context.DeadlineExceeded, os.Rename("/no/a", "/no/b"),
		os.NewSyscallError("bind", syscall.EACCES)} {
		standard(err)
	}
	for _, value := range []interface{}{failure{1}, &Job{}, 5, os.Stdin, Stack[int]{}} {
		other(value)
	}

	long := []byte(strings.Repeat("a", 1<<16))
	odd(forged(uintptr(unsafe.Pointer(&long[0])), 1<<40), make([]string, 100))
	odd(forged(uintptr(unsafe.Pointer(&long[0])), -1), nil)
	odd(forged(1<<46, 5), nil)
	runtime.KeepAlive(long)

	own(failure{len(os.Args) + 2}, nil)
	own(&missingKey{line[:5]}, nil)
	put(&line, []byte("hi"))
	parse("12")
	parse("zz")
	sink += First([]int{8, 9}, 1) + len(First([]string{"a"}, 0))
	new(Stack[int]).Push(3)
	done := make(chan int)
	for i := 0; i < 2; i++ {
		go func() { worker(ownID(), done) }()
		<-done
	}
}
