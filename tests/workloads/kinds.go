// Sleeps in a system call, which passes through several packages of Go's runtime.
package main

import "syscall"

//go:noinline
func rest() {
	for i := 0; i < 10; i++ {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 20000000}, nil)
	}
}

func main() {
	rest()
}
