// Leaves the goroutine's stack in one of the ways that Go has: go_switches MODE SECONDS.
//
// Two callers, left and right, take turns every few microseconds. Their frames have the same size, and the calls between
// them and the leaf are the same. Only the leaf has the caller's side in its name, so a stack with both sides is wrong.
package main

// void work(int side, int clobbers);
// void work_deep(int side);
// void relay(int side, int levels);
// void start_thread(double seconds);
import "C"

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

var action func(side int)
var kept [][]*int

//go:noinline
func left() { action(0) }

//go:noinline
func right() { action(1) }

//go:noinline
func spin() (value int) {
	for i := 0; i < 2000; i++ {
		value = value*31 ^ i
	}
	return value
}

//go:noinline
func back_left() int { return spin() }

//go:noinline
func back_right() int { return spin() }

//export callBack
func callBack(side, levels C.int) {
	if levels > 1 {
		C.relay(side, levels-1)
		return
	}
	[]func() int{back_left, back_right}[side]()
	C.work(side, 1)
}

//go:noinline
func onSystemStack(side int) {
	if side == 0 {
		runtime.Callers(0, make([]uintptr, 32))
	} else {
		runtime.Stack(make([]byte, 64), false)
	}
}

//go:noinline
func readClock(side int) {
	for i := 0; i < 20; i++ {
		time.Now()
	}
}

//go:noinline
func descend(depth int) int {
	var room [32]int
	if depth > 0 {
		room[depth%32] = descend(depth - 1)
	}
	return room[1]
}

// Keeps the garbage collector and the scheduler busy, and makes stacks grow.
func churn(int) {
	done := make(chan int)
	go func() { done <- descend(20) }()
	<-done
	kept = append(kept, make([]*int, 1000))
	if len(kept) > 500 {
		kept = nil
	}
}

// This signal asks for a preemption, and the runtime's handler always takes it.
//
//go:noinline
func signalSelf(int) {
	syscall.RawSyscall(syscall.SYS_TGKILL, uintptr(syscall.Getpid()), uintptr(syscall.Gettid()), uintptr(syscall.SIGURG))
}

//go:noinline
func dereference(pointer *int) int { return *pointer }

//go:noinline
func fault(int) {
	defer func() { recover(); spin() }()
	dereference(nil)
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	if os.Args[1] == "thread" {
		C.start_thread(C.double(seconds))
		return
	}
	action = map[string]func(int){
		"keeps":    func(side int) { C.work(C.int(side), 0) },
		"clobbers": func(side int) { C.work(C.int(side), 1) },
		"callback": func(side int) { C.relay(C.int(side), 2) },
		"system":   onSystemStack,
		"clock":    readClock,
		"churn":    churn,
		"signal":   signalSelf,
		"fault":    fault,
		"deep":     func(side int) { C.work_deep(C.int(side)) },
	}[os.Args[1]]
	var usage syscall.Rusage
	for ; float64(usage.Utime.Nano()+usage.Stime.Nano()) < seconds*1e9; syscall.Getrusage(syscall.RUSAGE_SELF, &usage) {
		for i := 0; i < 500; i++ {
			left()
			right()
		}
	}
}
