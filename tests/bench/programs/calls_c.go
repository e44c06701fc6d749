// Goroutines compress with zlib through cgo, and encode JSON in Go, until the program is stopped.
package main

/*
#cgo LDFLAGS: -lz
#include <zlib.h>
*/
import "C"

import (
	"encoding/json"
	"strconv"
)

func encode(texts chan<- []byte) {
	for {
		rows := map[string][]int{}
		for i := 0; i < 2000; i++ {
			rows[strconv.Itoa(i*7919)] = []int{i, i * i}
		}
		text, _ := json.Marshal(rows)
		json.Unmarshal(text, &rows)
		texts <- text
	}
}

func compress(texts <-chan []byte) {
	for text := range texts {
		size := C.compressBound(C.uLong(len(text)))
		packed := make([]byte, size)
		C.compress2((*C.Bytef)(&packed[0]), &size, (*C.Bytef)(&text[0]), C.uLong(len(text)), 9)
	}
}

func main() {
	texts := make(chan []byte)
	go encode(texts)
	go compress(texts)
	compress(texts)
}
