// A service that serves files, for the cookbook's recipes. It ends after a request for /quit.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
)

//go:noinline
func load(path string) (data []byte, err error) {
	if data, err = os.ReadFile("." + path); path == "/wrapped" {
		err = fmt.Errorf("load: %w", err)
	}
	return
}

func main() {
	listener, _ := net.Listen("tcp", "127.0.0.1:8081")
	fmt.Println("ready")
	http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/quit" {
			os.Exit(0)
		}
		if data, err := load(r.URL.Path); err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
		} else {
			w.Write(data)
		}
	}))
}
