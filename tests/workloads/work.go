// Works in one function, below another.
package main

import "time"

//go:noinline
func leaf(value uint64) uint64 {
	for i := uint64(0); i < 1000000; i++ {
		value = value*31 ^ value>>7 ^ i
	}
	return value
}

//go:noinline
func through() (value uint64) {
	for start := time.Now(); time.Since(start) < 400*time.Millisecond; {
		value = leaf(value)
	}
	return value
}

func main() {
	println(through())
}
